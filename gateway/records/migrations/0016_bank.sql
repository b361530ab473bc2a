CREATE TABLE "gateway"."account_price" (
	"account_id" uuid NOT NULL,
	"rail" text NOT NULL,
	"fee_basis_points" integer,
	"fixed_fee_eur_cents" bigint,
	"spread_basis_points" integer,
	CONSTRAINT "account_price_account_id_rail_pk" PRIMARY KEY("account_id","rail")
);
--> statement-breakpoint
CREATE TABLE "gateway"."bank_entry" (
	"number" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."bank_entry_number_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"id" uuid NOT NULL,
	"statement_id" uuid NOT NULL,
	"currency" text NOT NULL,
	"amount" bigint NOT NULL,
	"booked_on" date NOT NULL,
	"bank_reference" text,
	"end_to_end_id" text,
	"counterparty" text,
	"remittance" text NOT NULL,
	"account_id" uuid,
	"status" text NOT NULL,
	"kind" text,
	"subject" text,
	"journal" bigint,
	"is_guess" boolean DEFAULT false NOT NULL,
	CONSTRAINT "bank_entry_id_unique" UNIQUE("id")
);
--> statement-breakpoint
CREATE TABLE "gateway"."bank_account" (
	"bank_account" text NOT NULL,
	"currency" text NOT NULL,
	"first_day" date NOT NULL,
	"last_day" date NOT NULL,
	"opening" numeric NOT NULL,
	"closing" numeric NOT NULL,
	"sequence_number" text,
	"payouts" numeric NOT NULL,
	CONSTRAINT "bank_account_bank_account_currency_pk" PRIMARY KEY("bank_account","currency")
);
--> statement-breakpoint
CREATE TABLE "gateway"."bank_statement" (
	"number" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."bank_statement_number_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"id" uuid NOT NULL,
	"reference" text NOT NULL,
	"bank_account" text NOT NULL,
	"currency" text NOT NULL,
	"first_day" date NOT NULL,
	"last_day" date NOT NULL,
	"opening" numeric,
	"closing" numeric NOT NULL,
	"credits" numeric NOT NULL,
	"debits" numeric NOT NULL,
	"entry_count" integer NOT NULL,
	"warnings" text[] NOT NULL,
	"imported_at" timestamp with time zone NOT NULL,
	CONSTRAINT "bank_statement_id_unique" UNIQUE("id")
);
--> statement-breakpoint
ALTER TABLE "gateway"."funding" ADD COLUMN "account" integer;--> statement-breakpoint
ALTER TABLE "gateway"."funding" ADD COLUMN "amount" bigint;--> statement-breakpoint
update gateway.funding set (account, amount) = (
  select line.account, -line.amount from ledger.journal, unnest(accounts, amounts) as line(account, amount)
  where journal.id = funding.journal and exists (select from gateway.account where number = line.account)
);--> statement-breakpoint
ALTER TABLE "gateway"."funding" ALTER COLUMN "account" SET NOT NULL, ALTER COLUMN "amount" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."funding" ADD COLUMN "bank_reference" text;--> statement-breakpoint
ALTER TABLE "gateway"."funding" ADD COLUMN "entry_id" uuid;--> statement-breakpoint
ALTER TABLE "gateway"."funding" ADD COLUMN "is_from_statement" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."funding" ADD COLUMN "claimed_as" text;--> statement-breakpoint
ALTER TABLE "gateway"."funding" ADD COLUMN "reversal" bigint;--> statement-breakpoint
ALTER TABLE "gateway"."funding" ADD COLUMN "reversed_at" timestamp with time zone;--> statement-breakpoint
CREATE UNIQUE INDEX "bank_entry_journal_currency_index" ON "gateway"."bank_entry" USING btree ("journal","currency") WHERE "gateway"."bank_entry"."journal" is not null;--> statement-breakpoint
CREATE INDEX "bank_entry_status_number_index" ON "gateway"."bank_entry" USING btree ("status","number");--> statement-breakpoint
CREATE INDEX "bank_entry_currency_amount_index" ON "gateway"."bank_entry" USING btree ("currency","amount") WHERE "gateway"."bank_entry"."status" <> 'matched';--> statement-breakpoint
CREATE INDEX "bank_entry_unidentified" ON "gateway"."bank_entry" USING btree ("number") WHERE "gateway"."bank_entry"."kind" = 'unidentified';--> statement-breakpoint
CREATE INDEX "funding_account_journal_index" ON "gateway"."funding" USING btree ("account","journal");--> statement-breakpoint
CREATE INDEX "funding_bank_reference_index" ON "gateway"."funding" USING btree ("bank_reference") WHERE "gateway"."funding"."bank_reference" is not null;--> statement-breakpoint
CREATE INDEX "funding_claimed_as_index" ON "gateway"."funding" USING btree ("claimed_as") WHERE "gateway"."funding"."claimed_as" is not null;--> statement-breakpoint
CREATE INDEX "funding_created_at_index" ON "gateway"."funding" USING btree ("created_at") WHERE "gateway"."funding"."entry_id" is null and "gateway"."funding"."reversal" is null;--> statement-breakpoint
CREATE INDEX "funding_unclaimed" ON "gateway"."funding" USING btree ("account","amount","created_at") WHERE "gateway"."funding"."is_from_statement" and "gateway"."funding"."claimed_as" is null;