ALTER TABLE "gateway"."bank_account" ADD COLUMN "next_page" integer;--> statement-breakpoint
ALTER TABLE "gateway"."bank_statement" ADD COLUMN "is_report" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."bank_statement" ADD COLUMN "next_page" integer;--> statement-breakpoint
ALTER TABLE "gateway"."column_mapping" ADD COLUMN "rail" text;--> statement-breakpoint
ALTER TABLE "gateway"."column_mapping" ADD COLUMN "amount_currency" text;--> statement-breakpoint
ALTER TABLE "gateway"."column_mapping" ADD COLUMN "chosen_at" timestamp with time zone DEFAULT now() NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."batch_draft" ADD COLUMN "other_names" jsonb;--> statement-breakpoint
ALTER TABLE "gateway"."sanctions_list" ADD COLUMN "warnings" text[] DEFAULT '{}' NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."console_session" ADD COLUMN "flash" jsonb;--> statement-breakpoint
CREATE INDEX "column_mapping_account_chosen_at_index" ON "gateway"."column_mapping" USING btree ("account","chosen_at");--> statement-breakpoint
CREATE INDEX "transfer_rail_sequence_index" ON "gateway"."transfer" USING btree ("rail","sequence");