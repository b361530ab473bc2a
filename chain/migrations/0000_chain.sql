CREATE SCHEMA "chain";
--> statement-breakpoint
CREATE TABLE "chain"."attempts" (
	"transaction_id" bigint NOT NULL,
	"number" integer NOT NULL,
	"hash" text NOT NULL,
	"raw" "bytea",
	"max_fee_per_gas" numeric(78, 0) NOT NULL,
	"max_priority_fee_per_gas" numeric(78, 0) NOT NULL,
	"signed_at" timestamp with time zone NOT NULL,
	"signed_at_block" bigint NOT NULL,
	CONSTRAINT "attempts_transaction_id_number_pk" PRIMARY KEY("transaction_id","number")
);
--> statement-breakpoint
CREATE TABLE "chain"."cursor" (
	"singleton" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"version" bigint NOT NULL,
	"opened_at_block" bigint NOT NULL,
	"block_number" bigint NOT NULL,
	"block_hash" text NOT NULL,
	"operator" text NOT NULL,
	"nonce" bigint NOT NULL,
	"gas_wei" numeric(78, 0) NOT NULL,
	"vault_usdc" numeric(78, 0) NOT NULL,
	"sequence_ceiling" bigint NOT NULL,
	CONSTRAINT "cursor_is_one_row" CHECK ("chain"."cursor"."singleton")
);
--> statement-breakpoint
CREATE TABLE "chain"."transactions" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "chain"."transactions_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"operator" text NOT NULL,
	"nonce" bigint NOT NULL,
	"status" text DEFAULT 'open' NOT NULL,
	"partner" text NOT NULL,
	"data" "bytea",
	"gas_limit" bigint NOT NULL,
	"sequence_ceiling" bigint NOT NULL,
	"mined_hash" text,
	"block_number" bigint,
	"execution_wei" numeric(78, 0),
	"l1_wei" numeric(78, 0),
	"operator_wei" numeric(78, 0)
);
--> statement-breakpoint
ALTER TABLE "chain"."attempts" ADD CONSTRAINT "attempts_transaction_id_transactions_id_fk" FOREIGN KEY ("transaction_id") REFERENCES "chain"."transactions"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "attempts_hash" ON "chain"."attempts" USING btree ("hash");--> statement-breakpoint
CREATE UNIQUE INDEX "transactions_nonce" ON "chain"."transactions" USING btree ("operator","nonce") WHERE "chain"."transactions"."status" <> 'displaced';--> statement-breakpoint
CREATE INDEX "transactions_open" ON "chain"."transactions" USING btree ("nonce") WHERE "chain"."transactions"."status" = 'open';