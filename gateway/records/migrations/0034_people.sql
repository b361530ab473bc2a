CREATE TABLE "gateway"."recipient_change" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."recipient_change_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"recipient" integer NOT NULL,
	"changed_at" timestamp with time zone NOT NULL,
	"changed_by" uuid NOT NULL,
	"former_rail" text NOT NULL,
	"former" jsonb
);
--> statement-breakpoint
CREATE TABLE "gateway"."recipient" (
	"id" uuid PRIMARY KEY NOT NULL,
	"number" integer GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."recipient_number_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"account" integer NOT NULL,
	"rail" text NOT NULL,
	"recipient" jsonb NOT NULL,
	"external_id" text,
	"name_check" text NOT NULL,
	"name_checked_at" timestamp with time zone,
	"list_version" integer DEFAULT 0 NOT NULL,
	"created_by" uuid NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"deleted_at" timestamp with time zone,
	CONSTRAINT "recipient_number_unique" UNIQUE("number")
);
--> statement-breakpoint
CREATE TABLE "gateway"."former_details" (
	"account" integer NOT NULL,
	"revision" integer NOT NULL,
	"details" jsonb NOT NULL,
	"replaced_at" timestamp with time zone NOT NULL,
	CONSTRAINT "former_details_account_revision_pk" PRIMARY KEY("account","revision")
);
--> statement-breakpoint
ALTER TABLE "gateway"."account" ADD COLUMN "details" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."account" ADD COLUMN "revision" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."batch_draft_row" ADD COLUMN "purpose" text;--> statement-breakpoint
ALTER TABLE "gateway"."batch_draft_row" ADD COLUMN "source_of_funds" text;--> statement-breakpoint
ALTER TABLE "gateway"."batch_draft" ADD COLUMN "repeat_of" uuid;--> statement-breakpoint
ALTER TABLE "gateway"."transfer" ADD COLUMN "sender_revision" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."transfer" ADD COLUMN "purpose" text;--> statement-breakpoint
ALTER TABLE "gateway"."transfer" ADD COLUMN "source_of_funds" text;--> statement-breakpoint
ALTER TABLE "gateway"."recipient_change" ADD CONSTRAINT "recipient_change_recipient_recipient_number_fk" FOREIGN KEY ("recipient") REFERENCES "gateway"."recipient"("number") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "recipient_change_recipient_id_index" ON "gateway"."recipient_change" USING btree ("recipient","id");--> statement-breakpoint
CREATE INDEX "recipient_account_number_index" ON "gateway"."recipient" USING btree ("account","number");--> statement-breakpoint
CREATE UNIQUE INDEX "recipient_external_id" ON "gateway"."recipient" USING btree ("account","external_id") WHERE deleted_at is null;--> statement-breakpoint
CREATE INDEX "recipient_paid_to" ON "gateway"."recipient" USING btree (jsonb_hash(recipient -> 'account'),"account");--> statement-breakpoint
CREATE INDEX "recipient_list_version_index" ON "gateway"."recipient" USING btree ("list_version") WHERE deleted_at is null;--> statement-breakpoint
CREATE INDEX "recipient_deleted_at_index" ON "gateway"."recipient" USING btree ("deleted_at") WHERE deleted_at is not null;--> statement-breakpoint
CREATE INDEX "transfer_saved_recipient" ON "gateway"."transfer" USING btree ((recipient ->> 'savedId'),"sequence") WHERE recipient ? 'savedId';