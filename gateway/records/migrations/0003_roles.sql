ALTER TABLE "gateway"."api_key" ADD COLUMN "number" integer NOT NULL GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."api_key_number_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1);--> statement-breakpoint
ALTER TABLE "gateway"."api_key" RENAME COLUMN "role" TO "roles";--> statement-breakpoint
-- A client key that was not bound to an account could book deposits and withdrawals, and still can.
ALTER TABLE "gateway"."api_key" ALTER COLUMN "roles" TYPE text[] USING
  case when roles = 'client' and account_id is null then array['client', 'funding'] else array[roles] end;--> statement-breakpoint
ALTER TABLE "gateway"."api_key" ADD COLUMN "created_by" uuid;--> statement-breakpoint
ALTER TABLE "gateway"."api_key" ADD COLUMN "expires_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "gateway"."api_key" ADD COLUMN "last_used_at" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "gateway"."api_key" ADD CONSTRAINT "api_key_number_unique" UNIQUE("number");