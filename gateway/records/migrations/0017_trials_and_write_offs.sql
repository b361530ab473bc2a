CREATE TABLE "gateway"."write_off" (
	"partner" text PRIMARY KEY NOT NULL,
	"usdc" bigint NOT NULL
);
--> statement-breakpoint
ALTER TABLE "gateway"."provider" ADD COLUMN "trial" bigint;--> statement-breakpoint
ALTER TABLE "gateway"."provider" ADD COLUMN "trial_since" timestamp with time zone;