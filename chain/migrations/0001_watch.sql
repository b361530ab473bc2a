CREATE TABLE "chain"."watch" (
	"singleton" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"idle_at" timestamp with time zone,
	"is_failing" boolean NOT NULL,
	CONSTRAINT "watch_is_one_row" CHECK ("chain"."watch"."singleton")
);
--> statement-breakpoint
ALTER TABLE "chain"."cursor" ADD COLUMN "scan" jsonb;