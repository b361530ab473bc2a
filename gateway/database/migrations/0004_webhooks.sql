CREATE TABLE "gateway"."webhook_delivery" (
	"webhook_id" uuid NOT NULL,
	"position" bigint NOT NULL,
	"status" text DEFAULT 'pending' NOT NULL,
	"attempts" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"failures" integer DEFAULT 0 NOT NULL,
	"replays" integer DEFAULT 0 NOT NULL,
	"due_at" timestamp with time zone,
	"ended_at" timestamp with time zone,
	CONSTRAINT "webhook_delivery_webhook_id_position_pk" PRIMARY KEY("webhook_id","position")
);
--> statement-breakpoint
CREATE TABLE "gateway"."webhook" (
	"id" uuid PRIMARY KEY NOT NULL,
	"number" bigint GENERATED ALWAYS AS IDENTITY (sequence name "gateway"."webhook_number_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"url" text NOT NULL,
	"description" text,
	"event_types" jsonb,
	"secret" text NOT NULL,
	"old_secrets" jsonb DEFAULT '[]'::jsonb NOT NULL,
	"disabled_reason" text,
	"cursor" bigint NOT NULL,
	"created_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "gateway"."webhook_delivery" ADD CONSTRAINT "webhook_delivery_webhook_id_webhook_id_fk" FOREIGN KEY ("webhook_id") REFERENCES "gateway"."webhook"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "webhook_delivery_due" ON "gateway"."webhook_delivery" USING btree ("webhook_id","due_at","position") WHERE due_at is not null;--> statement-breakpoint
CREATE INDEX "webhook_delivery_ended" ON "gateway"."webhook_delivery" USING btree ("ended_at") WHERE ended_at is not null;