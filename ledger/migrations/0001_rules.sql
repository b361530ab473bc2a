-- The rules that Postgres itself enforces. Each trigger runs once per statement, over all its rows.

alter table ledger.account set (fillfactor = 50);
--> statement-breakpoint
alter table ledger.balance_shard set (fillfactor = 20);
--> statement-breakpoint

create view ledger.entry as
select journal.id as journal, line.number::int as line, line.account, line.currency, line.amount
from ledger.journal,
  unnest(accounts, currencies, amounts) with ordinality as line(account, currency, amount, number);
--> statement-breakpoint

create view ledger.balance as
select id as account, name, currency, kind, held,
  balance + coalesce((select sum(shard.balance) from ledger.balance_shard shard where shard.account = id), 0) as balance
from ledger.account;
--> statement-breakpoint

create function ledger.refuse() returns trigger language plpgsql as $$
begin
  raise check_violation using message = format('%s on %s is refused: %s', tg_op, tg_table_name, tg_argv[0]);
end $$;
--> statement-breakpoint

create trigger append_only before update or delete or truncate on ledger.journal
  for each statement execute function ledger.refuse('history is never edited; post a reversal');
--> statement-breakpoint
create trigger append_only before update or delete or truncate on ledger.movement
  for each statement execute function ledger.refuse('history is never edited; post a reversal');
--> statement-breakpoint
create trigger fixed before update or truncate on ledger.hold
  for each statement execute function ledger.refuse('a hold is placed, and ended once');
--> statement-breakpoint
create trigger fixed before update of id, name, currency, kind or delete or truncate on ledger.account
  for each statement execute function ledger.refuse('history names this account');
--> statement-breakpoint

create function ledger.check_reversal() returns trigger language plpgsql as $$
begin
  if not exists (
    select from ledger.journal original
    where original.id = new.reverses and original.reverses is null
      and original.subject is not distinct from new.subject
      and original.accounts = new.accounts and original.currencies = new.currencies
      and original.amounts = array(select -amount from unnest(new.amounts) amount)
  ) then
    raise check_violation using message = 'a reversal must flip exactly the journal that it names';
  end if;
  return new;
end $$;
--> statement-breakpoint

create trigger exact_reversal before insert on ledger.journal
  for each row when (new.reverses is not null) execute function ledger.check_reversal();
--> statement-breakpoint

create function ledger.apply_journals() returns trigger language plpgsql set enable_seqscan = off as $$
declare
  house_ids int[]; house_amounts numeric[];
  locked_ids int[]; locked_amounts numeric[];
  unbalanced boolean; malformed boolean;
  free_shard int := 0;
begin
  with line as materialized (
    select id, posted_at, unnest(accounts) as account, unnest(currencies) as currency, unnest(amounts) as amount
    from added
  ), total as materialized (
    select account, sum(amount) as amount, min(id) as first_journal, max(id) as last_journal,
      max(posted_at) as posted_at,
      bool_and(amount is not null and amount <> 0 and scale(amount) is not distinct from 0) as whole,
      (select kind from ledger.account where id = line.account and account.currency = line.currency) as kind
    from line group by account, currency
  ), moved as (
    insert into ledger.movement (account, first_journal, last_journal, posted_at, amount)
    select account, first_journal, last_journal, posted_at, amount from total where kind is not null and whole
  )
  select
    array_agg(account) filter (where kind = 'house'), array_agg(amount) filter (where kind = 'house'),
    array_agg(account) filter (where kind <> 'house'), array_agg(amount) filter (where kind <> 'house'),
    bool_or(kind is null or not whole),
    exists (select from line group by id, currency having sum(amount) <> 0)
  into house_ids, house_amounts, locked_ids, locked_amounts, malformed, unbalanced
  from total;

  if malformed then
    raise check_violation using message = 'an entry needs a whole, non-zero amount in the currency of a known account';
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
--> statement-breakpoint

create trigger apply after insert on ledger.journal
  referencing new table as added for each statement execute function ledger.apply_journals();
--> statement-breakpoint

create function ledger.apply_holds() returns trigger language plpgsql set enable_seqscan = off as $$
declare
  is_new constant boolean := tg_op = 'INSERT';
  ids int[]; amounts numeric[];
  allowed int;
begin
  select array_agg(account), array_agg(case when is_new then amount else -amount end) into ids, amounts
  from (select account, sum(amount) as amount from changed group by account) total;

  perform from ledger.account where id = any(ids) order by id for no key update;
  with updated as (
    update ledger.account set held = held + change.amount
    from unnest(ids, amounts) as change(id, amount) where account.id = change.id
    returning not frozen and (kind = 'customer' or kind = 'treasury' and balance >= held) as may_hold
  )
  select count(*) filter (where may_hold) into allowed from updated;

  if is_new and allowed < cardinality(ids) then
    raise check_violation using message = 'a hold needs available money in an account that is not frozen';
  end if;
  return null;
end $$;
--> statement-breakpoint

create trigger apply_placed after insert on ledger.hold
  referencing new table as changed for each statement execute function ledger.apply_holds();
--> statement-breakpoint
create trigger apply_ended after delete on ledger.hold
  referencing old table as changed for each statement execute function ledger.apply_holds();
