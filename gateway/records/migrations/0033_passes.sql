-- A reading of a provider's whole statement was called a lap, and is now called a pass.
ALTER TABLE "gateway"."keyless_line" RENAME COLUMN "lap" TO "pass";--> statement-breakpoint
ALTER TABLE "gateway"."statement_marks" RENAME COLUMN "laps" TO "passes";--> statement-breakpoint
update gateway.reconciliation set checkpoint = jsonb_set(checkpoint, '{providers}', (
  select coalesce(jsonb_object_agg(source,
    reached - 'lap' - 'lapCursor' || jsonb_build_object('pass', reached -> 'lap', 'passCursor', reached -> 'lapCursor')), '{}')
  from jsonb_each(checkpoint -> 'providers') as provider (source, reached)));
