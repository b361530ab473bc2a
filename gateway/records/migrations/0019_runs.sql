ALTER TABLE "gateway"."event" ADD COLUMN "account" integer;--> statement-breakpoint
alter table gateway.event disable trigger append_only;--> statement-breakpoint
update gateway.event set account = (select account from gateway.transfer where sequence = event.sequence);--> statement-breakpoint
alter table gateway.event enable trigger append_only;--> statement-breakpoint
ALTER TABLE "gateway"."event" ALTER COLUMN "account" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."event" ADD COLUMN "earlier" bigint[];--> statement-breakpoint
ALTER TABLE "gateway"."screening" ADD COLUMN "others" smallint[];--> statement-breakpoint
CREATE INDEX "event_account_position_index" ON "gateway"."event" USING btree ("account","position");--> statement-breakpoint
CREATE INDEX "event_of_batch" ON "gateway"."event" USING btree ("position") WHERE "gateway"."event"."status" is null;--> statement-breakpoint

drop trigger append_only on gateway.screening;--> statement-breakpoint
create trigger append_only before delete or truncate or update of sequence, at, version, list_version, decision, reason, others
  on gateway.screening for each statement execute function gateway.refuse_edit();--> statement-breakpoint

-- One row for each event. Only `run` has an index, and it is never less than `position`.
create view gateway.feed as
select event.position as run, event.position - coalesce(cardinality(earlier), 0) + member.place - 1 as position,
  member.sequence, account, at, version, status, step
from gateway.event, unnest(earlier || event.sequence) with ordinality as member(sequence, place);
