-- Room on each page lets a step update its cohort in place, without touching an index.
alter table gateway.progress set (fillfactor = 45);
--> statement-breakpoint
alter table gateway.tally set (fillfactor = 10);
--> statement-breakpoint

create function gateway.refuse_edit() returns trigger language plpgsql as $$
begin
  raise check_violation using message = format('%s on %s is refused: it is append-only', tg_op, tg_table_name);
end $$;
--> statement-breakpoint

create trigger append_only before update or delete or truncate on gateway.audit_log
  for each statement execute function gateway.refuse_edit();
--> statement-breakpoint
create trigger append_only before update or delete or truncate on gateway.screening
  for each statement execute function gateway.refuse_edit();
--> statement-breakpoint
create trigger append_only before update or delete or truncate on gateway.event
  for each statement execute function gateway.refuse_edit();
