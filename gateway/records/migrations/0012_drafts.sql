CREATE TABLE "gateway"."column_mapping" (
	"account" integer NOT NULL,
	"header" uuid NOT NULL,
	"columns" jsonb NOT NULL,
	CONSTRAINT "column_mapping_account_header_pk" PRIMARY KEY("account","header")
);
--> statement-breakpoint
CREATE TABLE "gateway"."batch_draft_row" (
	"draft" integer NOT NULL,
	"position" integer NOT NULL,
	"line" integer NOT NULL,
	"rail" text NOT NULL,
	"side" text NOT NULL,
	"send" bigint NOT NULL,
	"receive" bigint NOT NULL,
	"retry_of" bigint,
	"recipient" jsonb,
	"held_name" text,
	"reference" text,
	"external_id" text,
	"metadata" jsonb,
	CONSTRAINT "batch_draft_row_draft_position_pk" PRIMARY KEY("draft","position")
);
--> statement-breakpoint
CREATE TABLE "gateway"."batch_draft" (
	"id" uuid PRIMARY KEY NOT NULL,
	"number" integer GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."batch_draft_number_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"account" integer NOT NULL,
	"status" text NOT NULL,
	"revision" integer DEFAULT 1 NOT NULL,
	"name" text,
	"digest" uuid,
	"retry_of" uuid,
	"row_count" integer NOT NULL,
	"transfer_count" integer NOT NULL,
	"totals" jsonb NOT NULL,
	"created_by" uuid NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"closed_by" uuid,
	"closed_at" timestamp with time zone,
	"batch_id" uuid,
	"layout" jsonb,
	"errors" jsonb NOT NULL,
	"warnings" jsonb NOT NULL,
	CONSTRAINT "batch_draft_number_unique" UNIQUE("number"),
	CONSTRAINT "batch_draft_batch_id_unique" UNIQUE("batch_id")
);
--> statement-breakpoint
ALTER TABLE "gateway"."event" ALTER COLUMN "status" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."event" ALTER COLUMN "step" DROP NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."batch" ADD COLUMN "finished_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "gateway"."batch" ADD COLUMN "finished_counts" jsonb;--> statement-breakpoint
CREATE UNIQUE INDEX "batch_draft_row_retry_of_index" ON "gateway"."batch_draft_row" USING btree ("retry_of") WHERE retry_of is not null;--> statement-breakpoint
CREATE INDEX "batch_draft_account_number_index" ON "gateway"."batch_draft" USING btree ("account","number");--> statement-breakpoint
CREATE INDEX "batch_draft_digest_index" ON "gateway"."batch_draft" USING btree ("digest") WHERE status = 'approved';--> statement-breakpoint
CREATE INDEX "batch_draft_open" ON "gateway"."batch_draft" USING btree ("created_at") WHERE closed_at is null;--> statement-breakpoint
CREATE INDEX "batch_first_sequence_index" ON "gateway"."batch" USING btree ("first_sequence");--> statement-breakpoint
CREATE INDEX "batch_account_first_sequence_index" ON "gateway"."batch" USING btree ("account","first_sequence");--> statement-breakpoint
CREATE INDEX "batch_unfinished" ON "gateway"."batch" USING btree ("first_sequence") WHERE finished_at is null;--> statement-breakpoint
-- A batch that has ended already gets no event, so that nobody is told of old ones as news.
with ended as (
  select batch_id, max(at) as at from gateway.event join gateway.transfer using (sequence)
  where batch_id is not null group by batch_id
)
update gateway.batch b set finished_at = ended.at from ended
where b.id = ended.batch_id and not exists (
  select from gateway.progress
  where status in ('processing', 'in_review', 'compensating', 'compensation_failed')
    and sequence >= b.first_sequence and sequence < b.first_sequence + b.size);--> statement-breakpoint
-- A receiver that was written for transfers alone goes on getting only those.
update gateway.webhook set event_types = (
  select jsonb_agg('transfer.' || each) from unnest(enum_range(null::gateway.transfer_status)) each)
where event_types is null;
