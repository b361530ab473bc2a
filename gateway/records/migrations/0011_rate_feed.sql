CREATE TABLE "gateway"."rate_feed" (
	"only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"pulled_at" timestamp with time zone NOT NULL,
	"failures" integer NOT NULL,
	CONSTRAINT "one_feed" CHECK ("gateway"."rate_feed"."only")
);
