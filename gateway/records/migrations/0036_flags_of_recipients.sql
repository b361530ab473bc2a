ALTER TABLE "gateway"."flag" DROP CONSTRAINT "flag_pkey";--> statement-breakpoint
ALTER TABLE "gateway"."flag" RENAME COLUMN "transfer_id" TO "raised_by";--> statement-breakpoint
ALTER TABLE "gateway"."flag" ALTER COLUMN "raised_by" SET DATA TYPE text USING 'tr_' || replace(raised_by::text, '-', '');--> statement-breakpoint
ALTER TABLE "gateway"."flag" ADD CONSTRAINT "flag_raised_by_number_pk" PRIMARY KEY("raised_by","number");--> statement-breakpoint
CREATE INDEX "former_details_replaced_at_index" ON "gateway"."former_details" USING btree ("replaced_at");
