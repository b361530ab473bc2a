ALTER TABLE "gateway"."funding" DROP COLUMN "is_from_statement";--> statement-breakpoint
ALTER TABLE "gateway"."funding" DROP COLUMN "claimed_as";