CREATE TABLE "ledger"."checkpoint" (
	"journal" bigint NOT NULL,
	"latest" timestamp with time zone NOT NULL,
	"earliest" timestamp with time zone NOT NULL,
	"account" integer NOT NULL,
	"balance" numeric NOT NULL,
	CONSTRAINT "checkpoint_account_journal_pk" PRIMARY KEY("account","journal")
);
--> statement-breakpoint
CREATE INDEX "checkpoint_account_latest_journal_index" ON "ledger"."checkpoint" USING btree ("account","latest","journal");--> statement-breakpoint
CREATE INDEX "checkpoint_account_earliest_journal_index" ON "ledger"."checkpoint" USING btree ("account","earliest","journal");--> statement-breakpoint
CREATE INDEX "journal_by_hash" ON "ledger"."journal" USING btree ("memo") WHERE starts_with("ledger"."journal"."memo", '0x');