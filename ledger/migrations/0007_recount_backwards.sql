ALTER TABLE "ledger"."recount_mark" DROP COLUMN "again_until";--> statement-breakpoint
-- The second count now works back from `until`, so the one that is under way starts again. The first count is kept.
update ledger.recount set entered_again = 0, moved_again = 0;--> statement-breakpoint
update ledger.recount_mark set again_end = until;
