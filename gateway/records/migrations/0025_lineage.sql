CREATE TABLE "gateway"."retry" (
	"transfer_id" uuid PRIMARY KEY NOT NULL,
	"first" bigint NOT NULL
);
--> statement-breakpoint
DROP INDEX "gateway"."batch_draft_row_retry_of_index";--> statement-breakpoint
CREATE INDEX "retry_first_index" ON "gateway"."retry" USING btree ("first");--> statement-breakpoint
CREATE INDEX "batch_draft_row_retry_of_index" ON "gateway"."batch_draft_row" USING btree ("retry_of") WHERE retry_of is not null;--> statement-breakpoint
with recursive link as (
  select r.retry_of, t.sequence, t.id from gateway.batch_draft_row r
  join gateway.batch_draft d on d.number = r.draft join gateway.batch b on b.id = d.batch_id
  join gateway.transfer t on t.sequence = b.first_sequence + r.position
  where r.retry_of is not null
), line as (
  select retry_of as first, sequence, id from link where not exists (select from link earlier where earlier.sequence = link.retry_of)
  union all
  select line.first, link.sequence, link.id from line join link on link.retry_of = line.sequence
)
insert into gateway.retry (transfer_id, first) select id, first from line;
