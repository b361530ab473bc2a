CREATE TABLE "simulator"."calls" (
	"at_ms" bigint NOT NULL,
	"refused" boolean NOT NULL,
	"rail" text collate "C" NOT NULL,
	"method" text NOT NULL,
	"key" text collate "C"
);
--> statement-breakpoint
ALTER TABLE "simulator"."payouts" ADD COLUMN "attempt" integer DEFAULT 1 NOT NULL;--> statement-breakpoint
ALTER TABLE "simulator"."payouts" ADD COLUMN "ends_unpaid" text;--> statement-breakpoint
ALTER TABLE "simulator"."payouts" ADD COLUMN "silent" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "simulator"."payouts" ADD COLUMN "callback_at_ms" bigint;--> statement-breakpoint
CREATE INDEX "calls_at" ON "simulator"."calls" USING btree ("rail","at_ms");--> statement-breakpoint
CREATE INDEX "payouts_callback" ON "simulator"."payouts" USING btree ("rail","callback_at_ms") WHERE callback_at_ms is not null;