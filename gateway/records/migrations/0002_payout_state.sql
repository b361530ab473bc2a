CREATE TYPE "gateway"."payout_state" AS ENUM('unsent', 'sending', 'accepted', 'paid', 'returned', 'rejected', 'recalled', 'abandoned');--> statement-breakpoint
-- Nearly every stored transfer is completed, and a default gives those their state without rewriting a row.
ALTER TABLE "gateway"."progress" ADD COLUMN "payout" "gateway"."payout_state" NOT NULL DEFAULT 'paid';--> statement-breakpoint
ALTER TABLE "gateway"."progress" ALTER COLUMN "payout" DROP DEFAULT;--> statement-breakpoint
ALTER TABLE "gateway"."progress" RENAME COLUMN "remarks" TO "details";--> statement-breakpoint
-- Whether a provider had accepted an open payout was not stored, so it is `sending` until the provider next answers.
update gateway.progress set
  payout = case
    when status = 'returned' then 'returned'
    when not payout_intent then 'unsent'
    when status = 'processing' then 'sending'
    when details #>> '{failure,code}' = 'payout_failed' then 'abandoned'
    when details #>> '{failure,code}' = 'cancelled' then 'recalled'
    else 'rejected'
  end::gateway.payout_state,
  details = case
    when details ? 'waiting' then details - 'waiting' || jsonb_build_object('retry', details -> 'waiting')
    else details
  end
where status <> 'completed';--> statement-breakpoint
ALTER TABLE "gateway"."progress" DROP COLUMN "payout_intent";
