CREATE TABLE "gateway"."watch_mark" (
	"only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"sequence" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."watched_transfer" (
	"sequence" bigint PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"sent" bigint NOT NULL,
	"account" integer NOT NULL,
	"bucket" integer NOT NULL,
	"name_hash" smallint NOT NULL,
	"is_near_limit" boolean NOT NULL
);
--> statement-breakpoint
CREATE INDEX "watched_transfer_account_sequence_index" ON "gateway"."watched_transfer" USING btree ("account","sequence");--> statement-breakpoint
CREATE INDEX "watched_transfer_bucket_sequence_index" ON "gateway"."watched_transfer" USING btree ("bucket","sequence");--> statement-breakpoint

-- The watch begins with the next transfer, so old history opens no case.
insert into gateway.watch_mark (sequence) select coalesce(max(sequence), 0) from gateway.transfer;--> statement-breakpoint

-- Accounts' days were kept for a week. Without the earlier ones, the next monthly payroll would look like a sudden rise.
insert into gateway.account_day (day, account, sent)
select (created_at at time zone 'UTC')::date, account, sum(send)
from gateway.transfer join gateway.progress using (sequence)
where created_at >= (current_date - 91)::timestamp at time zone 'UTC'
  and sequence <= (select sequence from gateway.summary_mark) and status not in ('rejected', 'compensated')
group by 1, 2
on conflict do nothing;
