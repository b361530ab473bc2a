-- An entry's currency is its account's, which never changes, so a journal need not store it.
create or replace view ledger.entry as
select journal.id as journal, line.number::int as line, line.account,
  (select currency from ledger.account where id = line.account) as currency, line.amount
from ledger.journal, unnest(accounts, amounts) with ordinality as line(account, amount, number);
--> statement-breakpoint
ALTER TABLE "ledger"."journal" DROP CONSTRAINT "whole_entries";--> statement-breakpoint
DROP INDEX "ledger"."journal_posted_once";--> statement-breakpoint
CREATE UNIQUE INDEX "journal_posted_once" ON "ledger"."journal" USING btree ("subject",coalesce("reverses"::text, "kind")) WHERE "ledger"."journal"."subject" is not null;--> statement-breakpoint
ALTER TABLE "ledger"."journal" DROP COLUMN "currencies";--> statement-breakpoint
ALTER TABLE "ledger"."journal" ADD CONSTRAINT "whole_entries" CHECK (cardinality("ledger"."journal"."amounts") >= 2 and cardinality("ledger"."journal"."accounts") = cardinality("ledger"."journal"."amounts"));--> statement-breakpoint

create or replace function ledger.check_reversal() returns trigger language plpgsql as $$
begin
  if not exists (
    select from ledger.journal original
    where original.id = new.reverses and original.reverses is null
      and original.subject is not distinct from new.subject
      and original.accounts = new.accounts
      and original.amounts = array(select -amount from unnest(new.amounts) amount)
  ) then
    raise check_violation using message = 'a reversal must flip exactly the journal that it names';
  end if;
  return new;
end $$;
--> statement-breakpoint

create or replace function ledger.apply_journals() returns trigger language plpgsql set enable_seqscan = off as $$
declare
  house_ids int[]; house_amounts numeric[];
  locked_ids int[]; locked_amounts numeric[];
  unbalanced boolean; malformed boolean;
  free_shard int := 0;
begin
  with line as materialized (
    select id, posted_at, unnest(accounts) as account, unnest(amounts) as amount from added
  ), total as materialized (
    select account, sum(amount) as amount, min(id) as first_journal, max(id) as last_journal,
      max(posted_at) as posted_at,
      bool_and(amount is not null and amount <> 0 and scale(amount) is not distinct from 0) as whole,
      (select kind from ledger.account where id = line.account) as kind,
      (select currency from ledger.account where id = line.account) as currency
    from line group by account
  ), moved as (
    insert into ledger.movement (account, first_journal, last_journal, posted_at, amount)
    select account, first_journal, last_journal, posted_at, amount from total where kind is not null and whole
  )
  select
    array_agg(account) filter (where kind = 'house'), array_agg(amount) filter (where kind = 'house'),
    array_agg(account) filter (where kind <> 'house'), array_agg(amount) filter (where kind <> 'house'),
    bool_or(kind is null or not whole),
    -- A full join is never planned as a nested loop, however few rows the first call had.
    exists (select from line full join total using (account) group by id, currency having sum(line.amount) <> 0)
  into house_ids, house_amounts, locked_ids, locked_amounts, malformed, unbalanced
  from total;

  if malformed then
    raise check_violation using message = 'an entry needs a whole, non-zero amount and a known account';
  elsif unbalanced then
    raise check_violation using message = 'a journal must balance in every currency';
  end if;

  if locked_ids is not null then
    if (select bool_or(frozen) from (
      select frozen from ledger.account where id = any(locked_ids) order by id for no key update
    ) locked) then
      raise check_violation using message = 'a frozen account takes no postings';
    end if;
    update ledger.account set balance = balance + change.amount
    from unnest(locked_ids, locked_amounts) as change(id, amount) where account.id = change.id;
  end if;

  if house_ids is not null then
    -- A transaction writes only to a shard that no other one has, so house accounts never make anyone wait.
    while not pg_try_advisory_xact_lock('ledger.balance_shard'::regclass::int, free_shard) loop
      free_shard := free_shard + 1;
    end loop;
    insert into ledger.balance_shard (account, shard, balance)
    select id, free_shard, amount from unnest(house_ids, house_amounts) as change(id, amount)
    on conflict (account, shard) do update set balance = balance_shard.balance + excluded.balance;
  end if;
  return null;
end $$;
