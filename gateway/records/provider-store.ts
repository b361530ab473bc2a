import { and, eq, gt, isNull, lte, notLike, or, type SQL, sql } from 'drizzle-orm'
import { index, primaryKey, text, timestamp } from 'drizzle-orm/pg-core'
import { unnest } from '../../ledger/index.ts'
import type { RailStore } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { Keyring } from '../platform/keyring.ts'
import { gateway } from './schema.ts'

/** What adapters keep. A value is JSON, sealed. Its name is in the clear. */
export const providerValues = gateway.table(
  'provider_value',
  {
    provider: text().notNull(),
    name: text().notNull(),
    value: text().notNull(),
    expiresAt: timestamp('expires_at', { withTimezone: true }),
  },
  (table) => [
    primaryKey({ columns: [table.provider, table.name] }),
    index().on(table.expiresAt).where(sql`${table.expiresAt} is not null`),
  ],
)

const valuesPerPage = 1_000

const placeOf = (provider: string, name: string): string => JSON.stringify([provider, name])

export function providerStore(db: Database, keyring: Keyring, provider: string, now: () => Date): RailStore {
  const read = <Value>({ name, value }: { name: string; value: string }): Value =>
    JSON.parse(keyring.open(value, placeOf(provider, name)))
  const { name: nameColumn, expiresAt } = providerValues
  const isOurs = eq(providerValues.provider, provider)
  const isLive = (): SQL | undefined => and(isOurs, or(isNull(expiresAt), gt(expiresAt, now())))

  async function get<Value>(from: Database, name: string): Promise<Value | undefined> {
    const [row] = await from
      .select()
      .from(providerValues)
      .where(and(isLive(), eq(nameColumn, name)))
    return row && read<Value>(row)
  }

  /** A name that has no row yet cannot be locked as a row, so every write takes a lock on the name. */
  const write = <Value>(name: string, valueIn: (tx: Database) => Promise<Value>, keepMs?: number): Promise<Value> =>
    db.transaction(async (tx) => {
      await tx.execute(
        sql`select pg_advisory_xact_lock('gateway.provider_value'::regclass::int, hashtext(${`${provider} ${name}`}))`,
      )
      const value = await valueIn(tx)
      if (value === undefined) {
        await tx.delete(providerValues).where(and(isOurs, eq(nameColumn, name)))
        return value
      }
      const set = {
        value: keyring.seal(JSON.stringify(value), placeOf(provider, name)),
        expiresAt: keepMs === undefined ? null : new Date(now().getTime() + keepMs),
      }
      await tx
        .insert(providerValues)
        .values({ provider, name, ...set })
        .onConflictDoUpdate({ target: [providerValues.provider, nameColumn], set })
      return value
    })

  return {
    get: (name) => get(db, name),
    set: async (name, value, options) => void (await write(name, async () => value, options?.keepMs)),
    update: (name, change, options) => write(name, async (tx) => change(await get(tx, name)), options?.keepMs),
    delete: (name) => write(name, async () => undefined),
    async list(prefix, { after = '' } = {}) {
      const inRange = sql`${nameColumn} >= ${prefix} and ${nameColumn} < ${`${prefix}\u{10FFFF}`} and ${nameColumn} > ${after}`
      const rows = await db
        .select()
        .from(providerValues)
        .where(and(isLive(), inRange))
        .orderBy(nameColumn)
        .limit(valuesPerPage)
      return rows.map((row) => ({ name: row.name, value: read(row) }))
    },
  }
}

export async function deleteExpiredValues(db: Database, now: Date): Promise<void> {
  await db.delete(providerValues).where(lte(providerValues.expiresAt, now))
}

/** Brings every value under the first key. One that an adapter changes meanwhile is left as the adapter wrote it. */
export async function resealValues(db: Database, keyring: Keyring): Promise<void> {
  const { provider, name, value } = providerValues
  for (let after = { provider: '', name: '' }; ; ) {
    const rows = await db
      .select()
      .from(providerValues)
      .where(
        and(sql`(${provider}, ${name}) > (${after.provider}, ${after.name})`, notLike(value, `${keyring.prefix}%`)),
      )
      .orderBy(provider, name)
      .limit(valuesPerPage)
    if (rows.length === 0) return
    await db.execute(sql`
      update gateway.provider_value v set value = sealed.after from ${unnest('sealed', rows, {
        provider: ['text', (row) => row.provider],
        name: ['text', (row) => row.name],
        before: ['text', (row) => row.value],
        after: ['text', (row) => keyring.reseal(row.value, placeOf(row.provider, row.name))],
      })}
      where v.provider = sealed.provider and v.name = sealed.name and v.value = sealed.before`)
    after = rows.at(-1) ?? after
  }
}
