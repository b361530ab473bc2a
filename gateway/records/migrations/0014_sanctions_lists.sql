ALTER TABLE "gateway"."sanctions_list" ADD COLUMN "list" text DEFAULT 'ofac' NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."sanctions_list" ADD COLUMN "is_latest" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."sanctions_list" ADD COLUMN "checked_at" timestamp with time zone DEFAULT now() NOT NULL;--> statement-breakpoint
ALTER TABLE "gateway"."sanctions_list" ADD COLUMN "failure" text;--> statement-breakpoint
ALTER TABLE "gateway"."sanctions_list" ADD COLUMN "holders_screened_to" integer;--> statement-breakpoint
ALTER TABLE "gateway"."sanctions_list" ADD COLUMN "transfers_are_due" boolean DEFAULT false NOT NULL;--> statement-breakpoint
CREATE UNIQUE INDEX "sanctions_list_latest" ON "gateway"."sanctions_list" USING btree ("list") WHERE "gateway"."sanctions_list"."is_latest";--> statement-breakpoint
-- The list in force starts to age now, from the default of checked_at, so that an upgrade sends nothing to review.
UPDATE "gateway"."sanctions_list" SET "is_latest" = true WHERE "version" = (SELECT max("version") FROM "gateway"."sanctions_list");
