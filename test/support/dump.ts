import { sql } from 'drizzle-orm'

/** The tables that hold any of these texts. The simulator stands for the provider, and a sanctions list is public. */
export async function tablesHolding({ services: { db } }, traces) {
  const tables = await db.execute(sql`
    select schemaname || '."' || tablename || '"' as name from pg_tables
    where schemaname not in ('pg_catalog', 'information_schema', 'simulator') and tablename not like 'sanctions%'`)
  const found = []
  for (const { name } of tables) {
    const rows = await db.execute(sql`select from ${sql.raw(name)} row where row::text ~* ${traces.join('|')} limit 1`)
    if (rows.length > 0) found.push(name.replaceAll('"', ''))
  }
  return found
}
