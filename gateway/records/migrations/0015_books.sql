CREATE TABLE "gateway"."adjustment" (
	"id" uuid PRIMARY KEY NOT NULL,
	"number" bigint GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."adjustment_number_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"status" text DEFAULT 'proposed' NOT NULL,
	"entries" jsonb NOT NULL,
	"reason" text NOT NULL,
	"case_id" text,
	"journal" bigint,
	"created_by" jsonb NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"decided_by" jsonb,
	"decided_at" timestamp with time zone,
	CONSTRAINT "adjustment_number_unique" UNIQUE("number")
);
--> statement-breakpoint
CREATE TABLE "gateway"."day_rate" (
	"currency" text NOT NULL,
	"day" date NOT NULL,
	"per_usd" numeric NOT NULL,
	CONSTRAINT "day_rate_currency_day_pk" PRIMARY KEY("currency","day")
);
--> statement-breakpoint
CREATE TABLE "gateway"."day_span" (
	"day" date PRIMARY KEY NOT NULL,
	"first_journal" bigint NOT NULL,
	"last_journal" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."day_total" (
	"day" date NOT NULL,
	"account" integer NOT NULL,
	"rail" text NOT NULL,
	"amount" numeric NOT NULL,
	CONSTRAINT "day_total_day_account_rail_pk" PRIMARY KEY("day","account","rail")
);
--> statement-breakpoint
CREATE TABLE "gateway"."closing" (
	"month" text PRIMARY KEY NOT NULL,
	"closed_by" text NOT NULL,
	"closed_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."trade" (
	"id" uuid PRIMARY KEY NOT NULL,
	"kind" text NOT NULL,
	"journal" bigint NOT NULL,
	"movement" bigint,
	"asset" text,
	"quantity" numeric,
	"currency" text NOT NULL,
	"amount" numeric NOT NULL,
	"bank_reference" text,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "trade_journal_unique" UNIQUE("journal"),
	CONSTRAINT "trade_movement_unique" UNIQUE("movement")
);
--> statement-breakpoint
CREATE INDEX "trade_created_at_index" ON "gateway"."trade" USING btree ("created_at");--> statement-breakpoint
-- No earlier rates were kept, so those in force stand for all the days so far.
insert into gateway.day_rate (currency, day, per_usd) select currency, '1970-01-01', per_usd from gateway.rate;
--> statement-breakpoint
insert into gateway.day_rate (currency, day, per_usd) values ('USDC', '1970-01-01', 1) on conflict do nothing;
