CREATE TABLE "gateway"."partner_address" (
	"address" text NOT NULL,
	"partner" text NOT NULL,
	"configured_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "partner_address_address_partner_pk" PRIMARY KEY("address","partner")
);
--> statement-breakpoint
ALTER TABLE "gateway"."origin" ADD COLUMN "seen_at" timestamp with time zone;--> statement-breakpoint

-- Neon's Postgres is always on timeline 1. It restores by making a branch, which has a timeline of Neon's own.
create or replace function gateway.marks() returns jsonb language plpgsql as $$
declare
  cluster text;
  timeline text := nullif(current_setting('neon.timeline_id', true), '');
begin
  -- Some hosted servers refuse one of these, and the others must still count.
  begin
    select system_identifier::text into cluster from pg_control_system();
  exception when insufficient_privilege or feature_not_supported then null;
  end;
  begin
    -- The control file has a new timeline only after the next checkpoint. The log's name has it at once.
    timeline := coalesce(timeline, left(pg_walfile_name(pg_current_wal_lsn()), 8));
  exception when insufficient_privilege or feature_not_supported or object_not_in_prerequisite_state then null;
  end;
  return jsonb_build_object(
    'system_identifier', cluster,
    'timeline', timeline,
    'database_oid', (select oid::text from pg_database where datname = current_database()),
    'table_oid', to_regclass('gateway.origin')::oid::text);
end $$;
