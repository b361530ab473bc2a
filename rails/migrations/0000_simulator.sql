CREATE SCHEMA "simulator";
--> statement-breakpoint
CREATE TABLE "simulator"."daily_totals" (
	"amount" bigint NOT NULL,
	"allowance" text collate "C" PRIMARY KEY NOT NULL
);
--> statement-breakpoint
CREATE TABLE "simulator"."payouts" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "simulator"."payouts_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"amount" bigint NOT NULL,
	"submitted_at_ms" bigint NOT NULL,
	"pays_at_ms" bigint,
	"returns_at_ms" bigint,
	"due_at_ms" bigint,
	"paid_line" bigint,
	"returned_line" bigint,
	"recallable" boolean NOT NULL,
	"rail" text collate "C" NOT NULL,
	"key" text collate "C" NOT NULL,
	"transfer_id" text collate "C" NOT NULL,
	"currency" text NOT NULL,
	"status" text NOT NULL,
	"native_code" text,
	"details" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "simulator"."rails" (
	"rail" text collate "C" PRIMARY KEY NOT NULL,
	"last_line" bigint DEFAULT 0 NOT NULL,
	"outage_until_ms" bigint
);
--> statement-breakpoint
CREATE UNIQUE INDEX "payouts_key" ON "simulator"."payouts" USING btree ("key","rail");--> statement-breakpoint
CREATE INDEX "payouts_paid" ON "simulator"."payouts" USING btree ("rail","paid_line") WHERE paid_line is not null;--> statement-breakpoint
CREATE INDEX "payouts_returned" ON "simulator"."payouts" USING btree ("rail","returned_line") WHERE returned_line is not null;--> statement-breakpoint
CREATE INDEX "payouts_due" ON "simulator"."payouts" USING btree ("rail","due_at_ms") WHERE due_at_ms is not null;--> statement-breakpoint
CREATE INDEX "payouts_transfer" ON "simulator"."payouts" USING btree ("transfer_id") WHERE not starts_with(key, transfer_id);