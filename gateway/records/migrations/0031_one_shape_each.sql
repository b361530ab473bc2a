-- Release 0.1.0 stored transfers without a provider. They belong to their rail's first provider. Where the rail has had
-- none yet, that is an unnamed one, which the next start names from the configuration.
insert into gateway.provider (rail, name, is_first)
select distinct rail, '', true from gateway.transfer
where provider is null and rail not in (select rail from gateway.provider where is_first);--> statement-breakpoint
update gateway.transfer t set provider = first.name from gateway.provider first
where t.provider is null and first.rail = t.rail and first.is_first;--> statement-breakpoint
update gateway.attempt a set provider = t.provider from gateway.transfer t
where a.provider is null and t.sequence = a.sequence;--> statement-breakpoint
ALTER TABLE "gateway"."attempt" ALTER COLUMN "provider" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."transfer" ALTER COLUMN "provider" SET NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."provider" DROP COLUMN "is_first";--> statement-breakpoint

-- Release 0.1.0 wrote a timeline's times since the epoch, with no sign. They become times since the transfer's acceptance.
create function gateway.since_acceptance(timeline text, accepted_ms bigint) returns text language plpgsql immutable as $$
declare
  digits constant text := '0123456789abcdefghijklmnopqrstuvwxyz';
  converted text := '';
  word text;
  stamp text;
  stamp_before text;
  since text;
  ms bigint;
  rest bigint;
begin
  foreach word in array string_to_array(rtrim(timeline), ' ') loop
    stamp := substr(word, 3);
    if stamp = stamp_before then
      word := left(word, 2);
    elsif left(stamp, 1) not in ('', '+', '-') then
      ms := 0;
      for place in 1..length(stamp) loop
        ms := ms * 36 + strpos(digits, substr(stamp, place, 1)) - 1;
      end loop;
      rest := abs(ms - accepted_ms);
      since := '';
      loop
        since := substr(digits, (rest % 36)::int + 1, 1) || since;
        rest := rest / 36;
        exit when rest = 0;
      end loop;
      word := left(word, 2) || case when ms < accepted_ms then '-' else '+' end || since;
    end if;
    stamp_before := stamp;
    converted := converted || word || ' ';
  end loop;
  return converted;
end $$;--> statement-breakpoint
update gateway.progress p
set timeline = gateway.since_acceptance(timeline, round(date_part('epoch', t.created_at) * 1000)::bigint)
from gateway.transfer t where t.sequence = p.sequence and substr(timeline, 3, 1) not in ('+', '-');--> statement-breakpoint
drop function gateway.since_acceptance;--> statement-breakpoint

-- Release 0.1.0 knew only OFAC's list, and its matches name none.
alter table gateway.screening disable trigger only_erased;--> statement-breakpoint
update gateway.screening set matches = (
  select jsonb_agg('{"list": "ofac"}' || match order by place) from jsonb_array_elements(matches) with ordinality as listed (match, place))
where matches @? '$[*] ? (!exists(@.list))';--> statement-breakpoint
alter table gateway.screening enable trigger only_erased;--> statement-breakpoint
update gateway."case" set evidence = jsonb_set(evidence, '{matches}', (
  select jsonb_agg('{"list": "ofac"}' || match order by place) from jsonb_array_elements(evidence -> 'matches') with ordinality as listed (match, place)))
where kind = 'review' and evidence @? '$.matches[*] ? (!exists(@.list))';--> statement-breakpoint

-- Release 0.1.0's reconciliation always read all history, and kept no checkpoint. Release 0.2.0's had no ended breaks.
update gateway.reconciliation set
  result = '{"ended": [], "unchecked": [], "full": true}' || result,
  checkpoint = coalesce(checkpoint, '{"block": -1, "oldBlock": -1, "journal": null, "oldSequence": -1, "providers": {}, "breaks": []}');--> statement-breakpoint
ALTER TABLE "gateway"."reconciliation" ALTER COLUMN "checkpoint" SET NOT NULL;--> statement-breakpoint

-- Release 0.2.0's drafts did not say which of their columns were remembered choices.
update gateway.batch_draft set layout = layout || '{"remembered": {"fields": [], "amountCurrency": null}}'
where not layout ? 'remembered';
