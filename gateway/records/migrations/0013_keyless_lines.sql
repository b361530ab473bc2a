CREATE TABLE "gateway"."keyless_line" (
	"source" text NOT NULL,
	"receipt" text NOT NULL,
	"kind" text NOT NULL,
	"amount" bigint NOT NULL,
	"currency" text NOT NULL,
	"charge" bigint,
	"lap" integer NOT NULL,
	CONSTRAINT "keyless_line_source_receipt_kind_pk" PRIMARY KEY("source","receipt","kind")
);
