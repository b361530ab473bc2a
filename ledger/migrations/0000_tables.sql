CREATE SCHEMA "ledger";
--> statement-breakpoint
CREATE TYPE "ledger"."account_kind" AS ENUM('customer', 'treasury', 'house');--> statement-breakpoint
CREATE SEQUENCE "ledger"."journal_ids" INCREMENT BY 8192 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 8192 CACHE 1;--> statement-breakpoint
CREATE TABLE "ledger"."account" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "ledger"."account_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"name" text NOT NULL,
	"currency" text NOT NULL,
	"kind" "ledger"."account_kind" NOT NULL,
	"frozen" boolean DEFAULT false NOT NULL,
	"balance" numeric DEFAULT 0 NOT NULL,
	"held" numeric DEFAULT 0 NOT NULL,
	CONSTRAINT "account_name_currency_unique" UNIQUE("name","currency"),
	CONSTRAINT "no_overdraft" CHECK ("ledger"."account"."kind" <> 'customer' or -"ledger"."account"."balance" >= "ledger"."account"."held")
);
--> statement-breakpoint
CREATE TABLE "ledger"."balance_shard" (
	"account" integer NOT NULL,
	"shard" smallint NOT NULL,
	"balance" numeric NOT NULL,
	CONSTRAINT "balance_shard_account_shard_pk" PRIMARY KEY("account","shard")
);
--> statement-breakpoint
CREATE TABLE "ledger"."hold" (
	"subject" bigint NOT NULL,
	"account" integer NOT NULL,
	"amount" numeric NOT NULL,
	CONSTRAINT "hold_subject_account_pk" PRIMARY KEY("subject","account"),
	CONSTRAINT "positive" CHECK ("ledger"."hold"."amount" > 0)
);
--> statement-breakpoint
CREATE TABLE "ledger"."journal" (
	"id" bigint PRIMARY KEY DEFAULT nextval('ledger.journal_ids') NOT NULL,
	"posted_at" timestamp with time zone NOT NULL,
	"subject" bigint,
	"reverses" bigint,
	"kind" text NOT NULL,
	"memo" text,
	"accounts" integer[] NOT NULL,
	"currencies" text[] NOT NULL,
	"amounts" numeric[] NOT NULL,
	CONSTRAINT "whole_entries" CHECK (cardinality("ledger"."journal"."amounts") >= 2
        and cardinality("ledger"."journal"."accounts") = cardinality("ledger"."journal"."amounts")
        and cardinality("ledger"."journal"."currencies") = cardinality("ledger"."journal"."amounts"))
);
--> statement-breakpoint
CREATE TABLE "ledger"."movement" (
	"first_journal" bigint NOT NULL,
	"last_journal" bigint NOT NULL,
	"posted_at" timestamp with time zone NOT NULL,
	"account" integer NOT NULL,
	"amount" numeric NOT NULL,
	CONSTRAINT "movement_account_first_journal_pk" PRIMARY KEY("account","first_journal")
);
--> statement-breakpoint
CREATE UNIQUE INDEX "journal_posted_once" ON "ledger"."journal" USING btree ("subject","kind",coalesce("reverses", 0)) WHERE "ledger"."journal"."subject" is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "journal_reversed_once" ON "ledger"."journal" USING btree ("reverses") WHERE "ledger"."journal"."reverses" is not null;