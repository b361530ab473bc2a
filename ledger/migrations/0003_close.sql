CREATE TABLE "ledger"."close" (
	"until" timestamp with time zone PRIMARY KEY NOT NULL
);
--> statement-breakpoint

create trigger append_only before update or delete or truncate on ledger.close
  for each statement execute function ledger.refuse('what is closed stays closed');
--> statement-breakpoint

create function ledger.check_open() returns trigger language plpgsql as $$
declare
  closed_until constant timestamptz := (select max(until) from ledger.close);
begin
  if closed_until is not null and exists (select from added where posted_at < closed_until) then
    raise check_violation using message = 'a closed period takes no postings';
  end if;
  return null;
end $$;
--> statement-breakpoint

create trigger in_open_period after insert on ledger.journal
  referencing new table as added for each statement execute function ledger.check_open();
