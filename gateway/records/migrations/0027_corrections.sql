CREATE TABLE "gateway"."funding_report" (
	"id" text PRIMARY KEY NOT NULL,
	"funding" text NOT NULL,
	"source" text NOT NULL,
	"bank_reference" text
);
--> statement-breakpoint
CREATE TABLE "gateway"."bank_upload" (
	"id" uuid PRIMARY KEY NOT NULL,
	"content" "bytea" NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "gateway"."trade" DROP CONSTRAINT "trade_movement_unique";--> statement-breakpoint
DROP INDEX "gateway"."funding_bank_reference_index";--> statement-breakpoint
DROP INDEX "gateway"."funding_claimed_as_index";--> statement-breakpoint
DROP INDEX "gateway"."funding_unclaimed";--> statement-breakpoint
ALTER TABLE "gateway"."bank_entry" ADD COLUMN "not_journal" bigint;--> statement-breakpoint
ALTER TABLE "gateway"."funding" ADD COLUMN "source" text DEFAULT 'api' NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."bank_statement" ADD COLUMN "withdrawn_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "gateway"."adjustment" ADD COLUMN "posted_on" date;--> statement-breakpoint
ALTER TABLE "gateway"."trade" ADD COLUMN "reversal" bigint;--> statement-breakpoint
ALTER TABLE "gateway"."trade" ADD COLUMN "reversed_at" timestamp with time zone;--> statement-breakpoint
CREATE INDEX "funding_report_funding_index" ON "gateway"."funding_report" USING btree ("funding");--> statement-breakpoint
CREATE INDEX "funding_report_by_reference" ON "gateway"."funding_report" USING btree (upper(regexp_replace("bank_reference", '\s', '', 'g')));--> statement-breakpoint
CREATE INDEX "bank_entry_guessed" ON "gateway"."bank_entry" USING btree ("number") WHERE "gateway"."bank_entry"."is_guess";--> statement-breakpoint
CREATE INDEX "bank_entry_statement_id_index" ON "gateway"."bank_entry" USING btree ("statement_id");--> statement-breakpoint
CREATE INDEX "bank_entry_by_reference" ON "gateway"."bank_entry" USING btree (upper(regexp_replace("bank_reference", '\s', '', 'g'))) WHERE "gateway"."bank_entry"."account_id" is not null;--> statement-breakpoint
CREATE INDEX "bank_entry_by_end_to_end_id" ON "gateway"."bank_entry" USING btree (upper(regexp_replace("end_to_end_id", '\s', '', 'g'))) WHERE "gateway"."bank_entry"."account_id" is not null;--> statement-breakpoint
CREATE INDEX "funding_by_reference" ON "gateway"."funding" USING btree (upper(regexp_replace("bank_reference", '\s', '', 'g'))) WHERE "gateway"."funding"."bank_reference" is not null;--> statement-breakpoint
CREATE INDEX "funding_account_amount_created_at_index" ON "gateway"."funding" USING btree ("account","amount","created_at");--> statement-breakpoint
CREATE INDEX "funding_reversed_at_index" ON "gateway"."funding" USING btree ("reversed_at") WHERE "gateway"."funding"."reversed_at" is not null;--> statement-breakpoint
CREATE INDEX "trade_reversed_at_index" ON "gateway"."trade" USING btree ("reversed_at") WHERE "gateway"."trade"."reversed_at" is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "trade_movement_index" ON "gateway"."trade" USING btree ("movement") WHERE "gateway"."trade"."reversal" is null;--> statement-breakpoint
update gateway.funding set source = 'statement' where is_from_statement;--> statement-breakpoint
insert into gateway.funding_report (id, funding, source) select claimed_as, id, 'api' from gateway.funding where claimed_as is not null;
