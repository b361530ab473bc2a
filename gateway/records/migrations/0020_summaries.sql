CREATE TABLE "gateway"."summary_mark" (
	"only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"sequence" bigint NOT NULL,
	"position" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."account_day" (
	"day" date NOT NULL,
	"account" integer NOT NULL,
	"sent" numeric NOT NULL,
	CONSTRAINT "account_day_day_account_pk" PRIMARY KEY("day","account")
);
--> statement-breakpoint
CREATE TABLE "gateway"."minute_total" (
	"minute" timestamp with time zone PRIMARY KEY NOT NULL,
	"accepted" bigint NOT NULL,
	"rejected" bigint NOT NULL,
	"refunded" bigint NOT NULL,
	"usdc" numeric NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."unpaid_transfer" (
	"account" integer NOT NULL,
	"status" "gateway"."transfer_status" NOT NULL,
	"sequence" bigint NOT NULL,
	CONSTRAINT "unpaid_transfer_account_status_sequence_pk" PRIMARY KEY("account","status","sequence")
);
--> statement-breakpoint
CREATE TABLE "gateway"."time_block" (
	"log" text NOT NULL,
	"block" bigint NOT NULL,
	"earliest" timestamp with time zone NOT NULL,
	"latest" timestamp with time zone NOT NULL,
	CONSTRAINT "time_block_log_block_pk" PRIMARY KEY("log","block")
);
--> statement-breakpoint
DROP INDEX "gateway"."bank_entry_unidentified";--> statement-breakpoint
DROP INDEX "gateway"."transfer_created_at_index";--> statement-breakpoint
ALTER TABLE "gateway"."receivable" ALTER COLUMN "id" SET DATA TYPE bigint;--> statement-breakpoint
ALTER TABLE "gateway"."receivable" ALTER COLUMN "id" SET MAXVALUE 9223372036854775807;--> statement-breakpoint
ALTER TABLE "gateway"."repayment" ALTER COLUMN "id" SET DATA TYPE bigint;--> statement-breakpoint
ALTER TABLE "gateway"."repayment" ALTER COLUMN "id" SET MAXVALUE 9223372036854775807;--> statement-breakpoint
ALTER TABLE "gateway"."repayment" ALTER COLUMN "receivable" SET DATA TYPE bigint;--> statement-breakpoint
ALTER TABLE "gateway"."foreign_payment" ALTER COLUMN "id" SET DATA TYPE bigint;--> statement-breakpoint
ALTER TABLE "gateway"."foreign_payment" ALTER COLUMN "id" SET MAXVALUE 9223372036854775807;--> statement-breakpoint
ALTER TABLE "gateway"."foreign_payment" ALTER COLUMN "settlement" SET DATA TYPE bigint;--> statement-breakpoint
ALTER TABLE "gateway"."settlement" ALTER COLUMN "id" SET DATA TYPE bigint;--> statement-breakpoint
ALTER TABLE "gateway"."settlement" ALTER COLUMN "id" SET MAXVALUE 9223372036854775807;--> statement-breakpoint
ALTER TABLE "gateway"."progress" ALTER COLUMN "settlement" SET DATA TYPE bigint;--> statement-breakpoint
CREATE INDEX "time_block_log_earliest_block_index" ON "gateway"."time_block" USING btree ("log","earliest","block");--> statement-breakpoint
CREATE INDEX "time_block_log_latest_block_index" ON "gateway"."time_block" USING btree ("log","latest","block");--> statement-breakpoint
CREATE INDEX "bank_entry_kind_number_index" ON "gateway"."bank_entry" USING btree ("kind","number");--> statement-breakpoint
CREATE INDEX "bank_entry_account_id_index" ON "gateway"."bank_entry" USING btree ("account_id") WHERE "gateway"."bank_entry"."account_id" is not null;--> statement-breakpoint
CREATE INDEX "bank_entry_subject_index" ON "gateway"."bank_entry" USING btree ("subject") WHERE "gateway"."bank_entry"."kind" = 'payout';--> statement-breakpoint
CREATE INDEX "funding_withdrawals" ON "gateway"."funding" USING btree ("account","journal") WHERE "gateway"."funding"."amount" < 0;--> statement-breakpoint
CREATE INDEX "case_status_id_index" ON "gateway"."case" USING btree ("status","id");--> statement-breakpoint
CREATE INDEX "case_kind_id_index" ON "gateway"."case" USING btree ("kind","id");--> statement-breakpoint
CREATE INDEX "case_subject_index" ON "gateway"."case" USING btree ("subject");--> statement-breakpoint
CREATE INDEX "case_kind_resolved_at_index" ON "gateway"."case" USING btree ("kind","resolved_at") WHERE "gateway"."case"."resolved_at" is not null;--> statement-breakpoint
CREATE INDEX "clearance_case_id_index" ON "gateway"."clearance" USING btree ("case_id");--> statement-breakpoint
CREATE INDEX "webhook_delivery_failed" ON "gateway"."webhook_delivery" USING btree ("webhook_id","position") WHERE status = 'failed';--> statement-breakpoint
CREATE INDEX "quote_expires_at_index" ON "gateway"."quote" USING btree ("expires_at") WHERE not "gateway"."quote"."spent";--> statement-breakpoint
CREATE INDEX "foreign_payment_settlement_index" ON "gateway"."foreign_payment" USING btree ("settlement");--> statement-breakpoint
CREATE INDEX "settlement_partner" ON "gateway"."settlement" USING btree (lower("partner_address"),"id");--> statement-breakpoint

insert into gateway.summary_mark (sequence, position) values (-1, -1);
--> statement-breakpoint

-- Every transfer leaves a dead entry in the index of open ones, which each look at open work has to pass. By default
-- they would be cleared only once they were a fifth of all history.
alter table gateway.progress set (
  autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 200000, vacuum_index_cleanup = on);
