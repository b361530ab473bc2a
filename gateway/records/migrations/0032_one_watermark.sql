ALTER TABLE "gateway"."summary_mark" ADD COLUMN "journal" bigint;--> statement-breakpoint
-- The day totals hold every journal up to the last that `day_span` names.
update gateway.summary_mark set journal = (select coalesce(max(last_journal), -1) from gateway.day_span);--> statement-breakpoint
ALTER TABLE "gateway"."summary_mark" ALTER COLUMN "journal" SET NOT NULL;
