CREATE TABLE "ledger"."recount_mark" (
	"singleton" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"until" bigint NOT NULL,
	"again_until" bigint NOT NULL,
	"again_end" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "ledger"."recount" (
	"account" integer PRIMARY KEY NOT NULL,
	"entered" numeric NOT NULL,
	"moved" numeric NOT NULL,
	"entered_again" numeric NOT NULL,
	"moved_again" numeric NOT NULL
);
