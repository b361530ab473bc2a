ALTER TYPE "gateway"."payout_state" ADD VALUE 'failed';--> statement-breakpoint
ALTER TYPE "gateway"."payout_state" ADD VALUE 'conflict';--> statement-breakpoint
CREATE TABLE "gateway"."abandoned_payout" (
	"sequence" bigint PRIMARY KEY NOT NULL,
	"since" bigint NOT NULL,
	"ask_at" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."payout_lease" (
	"sequence" bigint PRIMARY KEY NOT NULL,
	"expires_at" double precision NOT NULL,
	"holder" uuid NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."provider_value" (
	"provider" text NOT NULL,
	"name" text COLLATE "C" NOT NULL,
	"value" text NOT NULL,
	"expires_at" timestamp with time zone,
	CONSTRAINT "provider_value_provider_name_pk" PRIMARY KEY("provider","name")
);
--> statement-breakpoint
CREATE TABLE "gateway"."provider_account" (
	"name" text PRIMARY KEY NOT NULL,
	"callback_secret" text NOT NULL,
	"next_request_at" double precision DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."provider_fee" (
	"provider" text NOT NULL,
	"receipt" text NOT NULL,
	CONSTRAINT "provider_fee_provider_receipt_pk" PRIMARY KEY("provider","receipt")
);
--> statement-breakpoint
CREATE TABLE "gateway"."provider" (
	"rail" text NOT NULL,
	"name" text NOT NULL,
	"is_first" boolean NOT NULL,
	"statement_cursor" text,
	"failures" integer DEFAULT 0 NOT NULL,
	"down_since" timestamp with time zone,
	"down_cause" text,
	CONSTRAINT "provider_rail_name_pk" PRIMARY KEY("rail","name")
);
--> statement-breakpoint
CREATE TABLE "gateway"."pause" (
	"scope" text PRIMARY KEY NOT NULL,
	"reason" text NOT NULL,
	"since" timestamp with time zone NOT NULL
);
--> statement-breakpoint
-- Each rail's first provider takes this row over when it is registered.
insert into gateway.provider (rail, name, is_first, statement_cursor)
select rail, '', true, cursor from gateway.statement_cursor;--> statement-breakpoint
DROP TABLE "gateway"."statement_cursor" CASCADE;--> statement-breakpoint
ALTER TABLE "gateway"."transfer" ADD COLUMN "provider" text;--> statement-breakpoint
CREATE INDEX "provider_value_expires_at_index" ON "gateway"."provider_value" USING btree ("expires_at") WHERE "gateway"."provider_value"."expires_at" is not null;--> statement-breakpoint
insert into gateway.abandoned_payout (sequence, since, ask_at)
select sequence, date_part('epoch', created_at) * 1000, 0 from gateway.progress join gateway.transfer using (sequence)
where status <> 'completed' and payout = 'abandoned';--> statement-breakpoint
-- A `paid` decision without a receipt stored the operator's private reason in its place. The case keeps that reason.
update gateway.progress p set
  details = jsonb_set(p.details, '{verdict,receipt}', '""'),
  receipt = case when p.receipt = p.details #>> '{verdict,receipt}' then '' else p.receipt end
from gateway."case" c join gateway.transfer t on t.id = c.transfer_id
where c.kind = 'payout_stuck' and p.sequence = t.sequence
  and c.decisions @> jsonb_build_array(jsonb_build_object('decision', 'paid', 'reason', p.details #>> '{verdict,receipt}'));
