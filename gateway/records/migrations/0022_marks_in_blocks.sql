CREATE TABLE "gateway"."statement_marks" (
	"block" bigint NOT NULL,
	"kind" text NOT NULL,
	"laps" integer[] NOT NULL,
	CONSTRAINT "statement_marks_block_kind_pk" PRIMARY KEY("block","kind")
);
--> statement-breakpoint
insert into gateway.statement_marks (block, kind, laps)
select block, kind, array(
  select coalesce(case kind when 'paid' then paid else returned end, 0)
  from generate_series(block * 64, block * 64 + 63) as sequence left join gateway.statement_mark using (sequence)
  order by sequence)
from (
  select sequence / 64, 'paid' from gateway.statement_mark where paid > 0
  union select sequence / 64, 'returned' from gateway.statement_mark where returned > 0
) as marked(block, kind);
--> statement-breakpoint
DROP TABLE "gateway"."statement_mark";
