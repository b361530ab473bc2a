import type { Db } from 'pg-boss'
import type postgres from 'postgres'

/** Lets pg-boss share our connections, which PGlite requires: it has only one. */
export const bossAdapter = (client: postgres.Sql): Db => ({
  async executeSql(text: string, values: unknown[] = []): Promise<{ rows: unknown[] }> {
    if (!/^\s*BEGIN\b/i.test(text)) return { rows: rowsOf(await client.unsafe(text, values.map(parameter))) }

    // A script opens its own transaction, so it needs a connection to itself until that has ended.
    const reserved = await client.reserve()
    try {
      return { rows: rowsOf(await reserved.unsafe(text)) }
    } catch (error) {
      await reserved.unsafe('rollback').catch(() => {})
      throw error
    } finally {
      reserved.release()
    }
  },
})

/** A script answers with one list of rows for each statement. */
const rowsOf = (result: readonly unknown[]): unknown[] => result.flat()

/** Drizzle turns off the client's own serializers for JSON and times. */
function parameter(value: unknown): postgres.ParameterOrJSON<never> {
  if (value instanceof Date) return value.toISOString()
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return JSON.stringify(value)
  return (value ?? null) as postgres.ParameterOrJSON<never>
}
