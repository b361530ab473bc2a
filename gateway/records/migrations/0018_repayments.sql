CREATE TABLE "gateway"."repayment" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."repayment_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"receivable" integer NOT NULL,
	"source" text NOT NULL,
	"usdc" bigint NOT NULL
);
--> statement-breakpoint
CREATE INDEX "repayment_receivable_index" ON "gateway"."repayment" USING btree ("receivable");--> statement-breakpoint
CREATE INDEX "repayment_source_id_index" ON "gateway"."repayment" USING btree ("source","id");