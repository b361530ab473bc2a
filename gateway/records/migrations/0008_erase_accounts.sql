ALTER TABLE "gateway"."retention" ADD COLUMN "account" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
-- A key that was bound to an erased sender's account loses its name in the log too.
drop trigger append_only on gateway.audit_log;--> statement-breakpoint
create trigger append_only before delete or truncate or update of id, at, key_id, action, subject
  on gateway.audit_log for each statement execute function gateway.refuse_edit();--> statement-breakpoint
create trigger actor_only_erased before update of actor on gateway.audit_log for each row
  when (new.actor not in (old.actor, '[erased]')) execute function gateway.refuse_edit();
