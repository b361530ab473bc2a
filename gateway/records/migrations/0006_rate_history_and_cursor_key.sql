CREATE TABLE "gateway"."cursor_key" (
	"key" uuid PRIMARY KEY DEFAULT gen_random_uuid() NOT NULL
);
--> statement-breakpoint
ALTER TABLE "gateway"."rate" ADD COLUMN "history" jsonb DEFAULT '[]'::jsonb NOT NULL;--> statement-breakpoint
INSERT INTO "gateway"."cursor_key" DEFAULT VALUES;
