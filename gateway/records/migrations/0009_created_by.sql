DROP INDEX "gateway"."transfer_external_id_index";--> statement-breakpoint
ALTER TABLE "gateway"."transfer" ADD COLUMN "created_by" integer;--> statement-breakpoint
CREATE INDEX "transfer_duplicate" ON "gateway"."transfer" USING btree ("external_id",jsonb_hash(recipient -> 'account'),"created_at") WHERE "gateway"."transfer"."external_id" is not null;