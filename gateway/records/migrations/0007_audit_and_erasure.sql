CREATE TABLE "gateway"."retention" (
	"only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"through" bigint NOT NULL,
	"skipped" bigint[] NOT NULL
);
--> statement-breakpoint
ALTER TABLE "gateway"."account" ADD COLUMN "erased_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "gateway"."funding" ADD COLUMN "created_by" uuid;--> statement-breakpoint
ALTER TABLE "gateway"."audit_log" ADD COLUMN "redacted" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."batch" ADD COLUMN "created_by" integer;--> statement-breakpoint
CREATE INDEX "audit_log_subject_id_index" ON "gateway"."audit_log" USING btree ("subject","id");--> statement-breakpoint
CREATE INDEX "audit_log_key_id_id_index" ON "gateway"."audit_log" USING btree ("key_id","id");--> statement-breakpoint
CREATE INDEX "audit_log_action_id_index" ON "gateway"."audit_log" USING btree ("action","id");--> statement-breakpoint
CREATE INDEX "audit_log_at_index" ON "gateway"."audit_log" USING btree ("at");--> statement-breakpoint
drop trigger append_only on gateway.audit_log;--> statement-breakpoint
create trigger append_only before delete or truncate or update of id, at, key_id, actor, action, subject
  on gateway.audit_log for each statement execute function gateway.refuse_edit();--> statement-breakpoint
-- An erasure may drop the reason and parts of the detail, and must mark the entry.
create trigger only_redacted before update on gateway.audit_log for each row
  when ((new.redacted
    and (new.reason is null or new.reason = old.reason)
    and (new.detail is null or old.detail @> new.detail)) is not true)
  execute function gateway.refuse_edit();--> statement-breakpoint
drop trigger append_only on gateway.screening;--> statement-breakpoint
create trigger append_only before delete or truncate or update of sequence, at, version, list_version, decision, reason
  on gateway.screening for each statement execute function gateway.refuse_edit();--> statement-breakpoint
-- A match names the person whom it matched, so it may go once its transfer has been erased.
create function gateway.is_erased(bigint) returns boolean language sql
  return exists (select from gateway.transfer where sequence = $1 and recipient ? 'erased');--> statement-breakpoint
create trigger only_erased before update on gateway.screening for each row
  when (new.matches is not null or not gateway.is_erased(new.sequence))
  execute function gateway.refuse_edit();--> statement-breakpoint
insert into gateway.retention (through, skipped) values (0, '{}');
