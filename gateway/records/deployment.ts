import { sql } from 'drizzle-orm'
import { bigint, boolean, check, integer, text } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { gateway } from './schema.ts'

/** One row: what this database was created for. */
export const deployment = gateway.table(
  'deployment',
  {
    only: boolean().primaryKey().default(true),
    mode: text().$type<'sandbox' | 'serve'>().notNull(),
    chainId: integer('chain_id').notNull(),
    usdc: text().notNull(),
    vault: text().notNull(),
    /** Transfers are numbered without gaps, which keeps the vault's bitmap dense. */
    nextSequence: bigint('next_sequence', { mode: 'number' }).notNull(),
  },
  (table) => [check('one_row', sql`${table.only}`)],
)

/** One row, and only in a sandbox's database. */
export const sandboxState = gateway.table('sandbox', {
  /** The folder that holds this sandbox's chain. */
  dataDir: text('data_dir').notNull(),
  clockOffsetMs: bigint('clock_offset_ms', { mode: 'number' }).notNull(),
})

export type Deployment = typeof deployment.$inferSelect

/** Undefined for a database that no gateway has run on, migrated or not. */
export async function readDeployment(db: Database): Promise<Deployment | undefined> {
  return (await hasTable(db, 'gateway.deployment')) ? (await db.select().from(deployment))[0] : undefined
}

/** Play money and real money never share a database. */
export function assertMode(stored: Deployment | undefined, mode: Deployment['mode']): void {
  if (!stored || stored.mode === mode) return
  throw new Error(
    mode === 'sandbox'
      ? 'This database was made by `causeway serve`, so the sandbox will not touch it. Give --database-url another one.'
      : 'DATABASE_URL names a database that `causeway dev` made, with play money. Give it another one.',
  )
}

/** Ties a new database to this chain, token and vault, and refuses one that is tied to others. */
export async function claimDeployment(
  db: Database,
  { mode, chain }: { mode: Deployment['mode']; chain: { id: number; usdc: string; vault: string } },
  firstSequence: number,
): Promise<void> {
  const wanted = { chainId: chain.id, usdc: chain.usdc.toLowerCase(), vault: chain.vault.toLowerCase() }
  await db
    .insert(deployment)
    .values({ mode, ...wanted, nextSequence: firstSequence })
    .onConflictDoNothing()
  const stored = await readDeployment(db)
  assertMode(stored, mode)
  for (const [setting, name] of [
    ['chainId', 'chain.id'],
    ['usdc', 'chain.usdc'],
    ['vault', 'chain.vault'],
  ] as const) {
    if (stored?.[setting] === wanted[setting]) continue
    const remedy =
      mode === 'sandbox'
        ? 'Use the --data-dir that it was first run with.'
        : 'Restore the setting, or use a new database.'
    throw new Error(`${name} is ${wanted[setting]}, but this database was created with ${stored?.[setting]}. ${remedy}`)
  }
}

/** Gives the next transfer's sequence. Nobody else can take a sequence until `tx` ends. */
export async function lockNextSequence(tx: Database): Promise<number> {
  const [row] = await tx.execute<{ next: string }>(
    sql`select next_sequence as next from gateway.deployment for no key update`,
  )
  return Number(row?.next)
}

/** Steps over numbers that are taken: by new transfers, or in the vault by some that this database has lost. */
export async function skipSequencesBelow(tx: Database, ceiling: number): Promise<void> {
  await tx.update(deployment).set({ nextSequence: sql`greatest(${deployment.nextSequence}, ${ceiling})` })
}

export async function readSandboxState(db: Database): Promise<typeof sandboxState.$inferSelect | undefined> {
  return (await hasTable(db, 'gateway.sandbox')) ? (await db.select().from(sandboxState))[0] : undefined
}

export async function hasTable(db: Database, name: string): Promise<boolean> {
  const [row] = await db.execute(sql`select to_regclass(${name}) is not null as found`)
  return row?.found === true
}
