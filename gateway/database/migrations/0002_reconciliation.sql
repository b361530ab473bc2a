CREATE TABLE "gateway"."reconciliation" (
	"singleton" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"checked_at" timestamp with time zone NOT NULL,
	"result" jsonb NOT NULL
);
