CREATE TABLE "gateway"."statement_mark" (
	"sequence" bigint PRIMARY KEY NOT NULL,
	"paid" integer NOT NULL,
	"returned" integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE "gateway"."origin" (
	"singleton" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"marks" jsonb NOT NULL,
	"noticed_at" timestamp with time zone,
	"intact_until" timestamp with time zone,
	CONSTRAINT "origin_is_one_row" CHECK ("gateway"."origin"."singleton")
);
--> statement-breakpoint
ALTER TABLE "gateway"."reconciliation" ADD COLUMN "checkpoint" jsonb;
--> statement-breakpoint

-- A logical restore changes the OIDs, a new cluster the system identifier, and a promotion the timeline.
create function gateway.marks() returns jsonb language plpgsql as $$
declare
  cluster text;
  timeline text;
begin
  -- Some hosted servers refuse one of these, and the others must still count.
  begin
    select system_identifier::text into cluster from pg_control_system();
  exception when insufficient_privilege or feature_not_supported then null;
  end;
  begin
    -- The control file has a new timeline only after the next checkpoint. The log's name has it at once.
    timeline := left(pg_walfile_name(pg_current_wal_lsn()), 8);
  exception when insufficient_privilege or feature_not_supported or object_not_in_prerequisite_state then null;
  end;
  return jsonb_build_object(
    'system_identifier', cluster,
    'timeline', timeline,
    'database_oid', (select oid::text from pg_database where datname = current_database()),
    'table_oid', to_regclass('gateway.origin')::oid::text);
end $$;
