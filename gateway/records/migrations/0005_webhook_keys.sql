ALTER TABLE "gateway"."webhook" ADD COLUMN "account_id" uuid;--> statement-breakpoint
ALTER TABLE "gateway"."webhook" ADD COLUMN "key_id" uuid;--> statement-breakpoint
ALTER TABLE "gateway"."webhook" ADD COLUMN "secret_key_id" uuid;--> statement-breakpoint
-- Only an operator's actions were logged, so a client's webhook stays without a key.
update gateway.webhook w set key_id = (
  select key_id from gateway.audit_log
  where action = 'webhook.create' and subject = 'wh_' || replace(w.id::text, '-', '') order by id limit 1);
