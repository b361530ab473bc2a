CREATE TYPE "gateway"."attempt_state" AS ENUM('unsent', 'sending', 'unknown', 'accepted', 'conflict', 'paid', 'returned', 'failed', 'rejected', 'recalled', 'abandoned');--> statement-breakpoint
CREATE TABLE "gateway"."attempt" (
	"sequence" bigint NOT NULL,
	"number" integer NOT NULL,
	"state" "gateway"."attempt_state" NOT NULL,
	"is_excused" boolean,
	"provider" text,
	"receipt" text,
	"code" text,
	"native_code" text,
	CONSTRAINT "attempt_sequence_number_pk" PRIMARY KEY("sequence","number")
);
--> statement-breakpoint
ALTER TABLE "gateway"."provider" ADD COLUMN "breaker" jsonb DEFAULT '{}'::jsonb NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."provider" ADD COLUMN "filed_at" bigint;--> statement-breakpoint
ALTER TABLE "gateway"."settlement" ADD COLUMN "sent_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "gateway"."progress" ADD COLUMN "list_version" integer;--> statement-breakpoint
insert into gateway.attempt (sequence, number, state, is_excused, provider, code, native_code)
select sequence, number, 'failed', (failed ->> 'isExcused')::boolean, t.provider, failed ->> 'code', failed ->> 'nativeCode'
from gateway.progress p join gateway.transfer t using (sequence),
  jsonb_array_elements(p.details -> 'failedAttempts') with ordinality as listed (failed, number)
where p.details ? 'failedAttempts';--> statement-breakpoint
-- The SEPA adapter kept a queue of its own. What waited there is in no file, and goes back to the gateway.
-- The cause `screening` has it woken at the next start, and it is asked about before it is sent.
update gateway.progress p set payout = 'sending', details = coalesce(p.details, '{}') || jsonb_build_object(
  'retry', jsonb_build_object('tries', 0, 'since', round(date_part('epoch', now()) * 1000), 'cause', 'screening'))
from gateway.provider_value queued join gateway.transfer t
  on t.id = (case when queued.name ~ '^queue:[0-9a-f]{32}' then substr(queued.name, 7, 32) end)::uuid
where p.sequence = t.sequence and t.rail = 'sepa_credit' and p.status = 'processing' and p.payout::text = 'accepted'
  and exists (select from gateway.provider_value where provider = queued.provider and name = 'head');--> statement-breakpoint
delete from gateway.provider_value queued where name ~ '^queue:[0-9a-f]{32}'
  and exists (select from gateway.provider_value where provider = queued.provider and name = 'head');--> statement-breakpoint
-- The last attempt. `sending` was set long before any call, so nobody knows whether one was made.
-- A payout that was refunded had one only if its timeline has a submission, the word `54`, that no failure answers.
insert into gateway.attempt (sequence, number, state, provider, receipt, code, native_code)
select sequence, failed + 1, replace(state, 'sending', 'unknown')::gateway.attempt_state, t.provider, p.receipt,
  case when has_reason then p.details #>> '{failure,code}' end, case when has_reason then p.details #>> '{failure,nativeCode}' end
from gateway.progress p join gateway.transfer t using (sequence), lateral (
  select p.payout::text as state, p.payout::text in ('rejected', 'returned') as has_reason,
    coalesce(jsonb_array_length(p.details -> 'failedAttempts'), 0) as failed
) last
where case when state in ('rejected', 'recalled') then (select count(*) from regexp_matches(p.timeline, '(^| )54', 'g')) > failed
  else state not in ('unsent', 'failed') end
order by sequence;--> statement-breakpoint
update gateway.progress set details = nullif(
  (case when details #>> '{retry,cause}' in ('rail_unavailable', 'float_low', 'rate_limited')
    then jsonb_set(details, '{retry,cause}', '"turned_away"') else details end #- '{retry,hasFailed}') - 'failedAttempts', '{}')
where details ?| array['failedAttempts', 'retry'];--> statement-breakpoint
-- A rejection by compliance after a failed attempt was stored as a plain cancel.
update gateway.progress p set details = details || '{"isRejected": true}'
where status = 'processing' and details ? 'cancel'
  and exists (select from gateway.screening where sequence = p.sequence and decision = 'reject');--> statement-breakpoint
-- A float that was low is taken to cover nothing, until a canary shows how much it does.
update gateway.provider set breaker = jsonb_build_object('outage', jsonb_strip_nulls(jsonb_build_object(
  'cause', down_cause, 'since', round(date_part('epoch', down_since) * 1000), 'canariesFailed', 0, 'nextCanaryAt', 0,
  'amountFrom', case when down_cause = 'float_low' then '1' end)))
where down_since is not null;--> statement-breakpoint
update gateway."case" set kind = 'float_low', subject = subject || ' ' || (evidence ->> 'rail')
where kind = 'rail_down' and status = 'open' and exists (
  select from gateway.provider where name = subject and rail = evidence ->> 'rail' and down_cause = 'float_low');--> statement-breakpoint
ALTER TABLE "gateway"."provider" DROP COLUMN "failures";--> statement-breakpoint
ALTER TABLE "gateway"."provider" DROP COLUMN "down_since";--> statement-breakpoint
ALTER TABLE "gateway"."provider" DROP COLUMN "down_cause";--> statement-breakpoint
ALTER TABLE "gateway"."provider" DROP COLUMN "trial";--> statement-breakpoint
ALTER TABLE "gateway"."provider" DROP COLUMN "trial_since";