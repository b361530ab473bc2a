CREATE SCHEMA "gateway";
--> statement-breakpoint
CREATE TYPE "gateway"."step_name" AS ENUM('hold', 'screen', 'reserve', 'swap', 'settle', 'payout');--> statement-breakpoint
CREATE TYPE "gateway"."transfer_status" AS ENUM('processing', 'in_review', 'compensating', 'completed', 'rejected', 'compensated', 'compensation_failed', 'returned');--> statement-breakpoint
CREATE TABLE "gateway"."api_key" (
	"id" uuid PRIMARY KEY NOT NULL,
	"hash" text NOT NULL,
	"name" text NOT NULL,
	"role" text NOT NULL,
	"account_id" uuid,
	"requests_per_second" integer NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"revoked_at" timestamp with time zone,
	CONSTRAINT "api_key_hash_unique" UNIQUE("hash")
);
--> statement-breakpoint
CREATE TABLE "gateway"."audit_log" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."audit_log_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"at" timestamp with time zone NOT NULL,
	"key_id" uuid,
	"actor" text NOT NULL,
	"action" text NOT NULL,
	"subject" text NOT NULL,
	"reason" text,
	"detail" jsonb
);
--> statement-breakpoint
CREATE TABLE "gateway"."account" (
	"number" integer PRIMARY KEY NOT NULL,
	"id" uuid NOT NULL,
	"name" text NOT NULL,
	"country" text NOT NULL,
	"currency" text NOT NULL,
	"type" text,
	"birth_date" date,
	"external_id" text,
	"metadata" jsonb,
	"per_transfer_max" bigint,
	"per_day_max" bigint,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "account_id_unique" UNIQUE("id")
);
--> statement-breakpoint
CREATE TABLE "gateway"."funding" (
	"id" text PRIMARY KEY NOT NULL,
	"journal" bigint NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."case" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."case_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"kind" text NOT NULL,
	"subject" text NOT NULL,
	"status" text DEFAULT 'open' NOT NULL,
	"transfer_id" uuid,
	"summary" text NOT NULL,
	"evidence" jsonb NOT NULL,
	"decisions" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"resolved_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "gateway"."clearance" (
	"party" text NOT NULL,
	"entry_id" text NOT NULL,
	"case_id" bigint NOT NULL,
	CONSTRAINT "clearance_party_entry_id_pk" PRIMARY KEY("party","entry_id")
);
--> statement-breakpoint
CREATE TABLE "gateway"."sanctions_list" (
	"version" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."sanctions_list_version_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"source" text NOT NULL,
	"digest" text NOT NULL,
	"entry_count" integer NOT NULL,
	"name_count" integer NOT NULL,
	"entries" jsonb NOT NULL,
	"imported_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."screening" (
	"sequence" bigint NOT NULL,
	"at" timestamp with time zone NOT NULL,
	"version" integer NOT NULL,
	"list_version" integer,
	"decision" text NOT NULL,
	"reason" text NOT NULL,
	"matches" jsonb,
	CONSTRAINT "screening_sequence_version_pk" PRIMARY KEY("sequence","version")
);
--> statement-breakpoint
CREATE TABLE "gateway"."console_session" (
	"hash" text PRIMARY KEY NOT NULL,
	"key_id" uuid NOT NULL,
	"expires_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."deployment" (
	"only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"mode" text NOT NULL,
	"chain_id" integer NOT NULL,
	"usdc" text NOT NULL,
	"vault" text NOT NULL,
	"next_sequence" bigint NOT NULL,
	CONSTRAINT "one_row" CHECK ("gateway"."deployment"."only")
);
--> statement-breakpoint
CREATE TABLE "gateway"."request" (
	"id" uuid PRIMARY KEY NOT NULL,
	"fingerprint" uuid NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."event" (
	"position" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."event_position_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"sequence" bigint NOT NULL,
	"at" timestamp with time zone NOT NULL,
	"version" integer NOT NULL,
	"status" "gateway"."transfer_status" NOT NULL,
	"step" "gateway"."step_name" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."tally" (
	"status" "gateway"."transfer_status" PRIMARY KEY NOT NULL,
	"count" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."quote" (
	"id" uuid PRIMARY KEY NOT NULL,
	"rail" text NOT NULL,
	"send" bigint NOT NULL,
	"principal" bigint NOT NULL,
	"corridor_fee" bigint NOT NULL,
	"network_fee" bigint NOT NULL,
	"usdc" bigint NOT NULL,
	"receive" bigint NOT NULL,
	"send_currency" text NOT NULL,
	"receive_currency" text NOT NULL,
	"mid_rate" text NOT NULL,
	"account_id" uuid,
	"spent" boolean DEFAULT false NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"expires_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."rate" (
	"currency" text PRIMARY KEY NOT NULL,
	"per_usd" numeric NOT NULL,
	"as_of" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "gateway"."reconciliation" (
	"singleton" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"checked_at" timestamp with time zone NOT NULL,
	"result" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."sandbox" (
	"data_dir" text NOT NULL,
	"clock_offset_ms" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."batch" (
	"id" uuid PRIMARY KEY NOT NULL,
	"fingerprint" uuid NOT NULL,
	"account" integer NOT NULL,
	"first_sequence" bigint NOT NULL,
	"size" integer NOT NULL,
	"total_send" bigint NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."progress" (
	"sequence" bigint PRIMARY KEY NOT NULL,
	"due_at" bigint,
	"gas_share_wei" bigint,
	"revision" integer NOT NULL,
	"version" integer NOT NULL,
	"status" "gateway"."transfer_status" NOT NULL,
	"step" "gateway"."step_name" NOT NULL,
	"settlement" integer,
	"log_index" integer,
	"payout_intent" boolean NOT NULL,
	"receipt" text,
	"remarks" jsonb,
	"timeline" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."transfer" (
	"sequence" bigint PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"send" bigint NOT NULL,
	"principal" bigint NOT NULL,
	"corridor_fee" bigint NOT NULL,
	"network_fee" bigint NOT NULL,
	"usdc" bigint NOT NULL,
	"receive" bigint NOT NULL,
	"send_currency" text NOT NULL,
	"receive_currency" text NOT NULL,
	"id" uuid NOT NULL,
	"fingerprint" uuid,
	"batch_id" uuid,
	"account" integer NOT NULL,
	"rail" text NOT NULL,
	"partner" text NOT NULL,
	"recipient" jsonb NOT NULL,
	"reference" text,
	"external_id" text,
	"metadata" jsonb,
	CONSTRAINT "transfer_id_unique" UNIQUE("id")
);
--> statement-breakpoint
CREATE TABLE "gateway"."foreign_payment" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."foreign_payment_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"transfer_id" uuid NOT NULL,
	"settlement" integer NOT NULL,
	"log_index" integer NOT NULL,
	"partner_address" text NOT NULL,
	"usdc" numeric NOT NULL,
	"gas_share_wei" bigint DEFAULT 0 NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."receivable" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."receivable_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"transfer_id" uuid NOT NULL,
	"partner" text NOT NULL,
	"usdc" bigint NOT NULL,
	"outstanding" bigint NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "receivable_transfer_id_unique" UNIQUE("transfer_id")
);
--> statement-breakpoint
CREATE TABLE "gateway"."settlement" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."settlement_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"chain_transaction" bigint,
	"status" text NOT NULL,
	"partner" text,
	"partner_address" text,
	"sequences" bigint[] NOT NULL,
	"usdc" numeric NOT NULL,
	"tx_hash" text,
	"block_number" bigint,
	"fee_wei" numeric,
	"fee_journal" bigint,
	"created_at" timestamp with time zone NOT NULL,
	CONSTRAINT "settlement_chain_transaction_unique" UNIQUE("chain_transaction")
);
--> statement-breakpoint
CREATE TABLE "gateway"."statement_cursor" (
	"rail" text PRIMARY KEY NOT NULL,
	"cursor" text
);
--> statement-breakpoint
CREATE TABLE "gateway"."webhook_delivery" (
	"webhook_id" uuid NOT NULL,
	"position" bigint NOT NULL,
	"status" text DEFAULT 'pending' NOT NULL,
	"attempts" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"failures" integer DEFAULT 0 NOT NULL,
	"replays" integer DEFAULT 0 NOT NULL,
	"due_at" timestamp with time zone,
	"ended_at" timestamp with time zone,
	CONSTRAINT "webhook_delivery_webhook_id_position_pk" PRIMARY KEY("webhook_id","position")
);
--> statement-breakpoint
CREATE TABLE "gateway"."webhook" (
	"id" uuid PRIMARY KEY NOT NULL,
	"number" bigint GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."webhook_number_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"url" text NOT NULL,
	"description" text,
	"event_types" jsonb,
	"secret" text NOT NULL,
	"old_secrets" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"disabled_reason" text,
	"cursor" bigint NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "gateway"."webhook_delivery" ADD CONSTRAINT "webhook_delivery_webhook_id_webhook_id_fk" FOREIGN KEY ("webhook_id") REFERENCES "gateway"."webhook"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "account_external_id_index" ON "gateway"."account" USING btree ("external_id") WHERE "gateway"."account"."external_id" is not null;--> statement-breakpoint
CREATE UNIQUE INDEX "case_open_once" ON "gateway"."case" USING btree ("kind","subject") WHERE "gateway"."case"."status" = 'open';--> statement-breakpoint
CREATE INDEX "case_transfer_id_index" ON "gateway"."case" USING btree ("transfer_id");--> statement-breakpoint
CREATE INDEX "progress_status_sequence_index" ON "gateway"."progress" USING btree ("status","sequence") WHERE "gateway"."progress"."status" <> 'completed';--> statement-breakpoint
CREATE INDEX "transfer_account_sequence_index" ON "gateway"."transfer" USING btree ("account","sequence");--> statement-breakpoint
CREATE INDEX "transfer_external_id_index" ON "gateway"."transfer" USING btree ("external_id") WHERE "gateway"."transfer"."external_id" is not null;--> statement-breakpoint
CREATE INDEX "transfer_created_at_index" ON "gateway"."transfer" USING brin ("created_at");--> statement-breakpoint
CREATE INDEX "foreign_payment_transfer_id_index" ON "gateway"."foreign_payment" USING btree ("transfer_id");--> statement-breakpoint
CREATE INDEX "receivable_partner_id_index" ON "gateway"."receivable" USING btree ("partner","id") WHERE "gateway"."receivable"."outstanding" > 0;--> statement-breakpoint
CREATE INDEX "settlement_tx_hash_index" ON "gateway"."settlement" USING btree ("tx_hash");--> statement-breakpoint
CREATE INDEX "settlement_block_number_index" ON "gateway"."settlement" USING btree ("block_number");--> statement-breakpoint
CREATE INDEX "webhook_delivery_due" ON "gateway"."webhook_delivery" USING btree ("webhook_id","due_at","position") WHERE due_at is not null;--> statement-breakpoint
CREATE INDEX "webhook_delivery_ended" ON "gateway"."webhook_delivery" USING btree ("ended_at") WHERE ended_at is not null;