import { sql } from 'drizzle-orm'
import type { Obstacle } from '../../chain/index.ts'
import { readStandings } from '../../ledger/index.ts'
import { liftCases, openCases } from '../cases/cases.ts'
import { vault } from '../chart.ts'
import type { Database } from '../database/connect.ts'
import type { Gateway } from '../gateway.ts'
import type { Commit } from '../saga/commit.ts'
import { acknowledgedSince } from './acknowledged.ts'

const causes: Record<Obstacle, string> = {
  usdc_paused: 'USDC is paused by its issuer.',
  vault_paused: 'The vault is paused. Its owner can unpause it.',
  vault_blacklisted: 'USDC’s issuer has blocked the vault’s address. This is an incident: contact the issuer.',
  vault_short: 'The vault holds less USDC than accepted transfers need. Top it up.',
  not_operator: 'The vault’s operator is not this gateway’s key.',
  gas_low: 'The operator’s wallet cannot pay for gas. Send it ETH.',
  fee_ceiling: 'Gas costs more than the configured ceiling.',
  chain_halted: 'The chain is making no new blocks.',
  node_unreachable: 'No RPC node gives usable answers.',
}

const obstacles = Object.keys(causes) as Obstacle[]

const acknowledgedForMs = 60 * 60_000

export async function reportObstacle(db: Database, obstacle: Obstacle, now: Date, detail?: string): Promise<void> {
  if ((await openObstacles(db)).includes(obstacle)) return
  const acknowledged = await acknowledgedSince(db, 'settlement_blocked', new Date(now.getTime() - acknowledgedForMs))
  if (acknowledged.includes(obstacle)) return
  const summary = `Settlements are waiting, and will go on by themselves. ${causes[obstacle]}`
  await openCases(db, [{ kind: 'settlement_blocked', subject: obstacle, summary, evidence: { obstacle, detail } }], now)
}

/** After a booking: a shortfall is reported before any settlement meets it, and a success shows that the way is clear. */
export async function reviewObstacles({ tx, now, gateway }: Commit, settledSome: boolean): Promise<void> {
  const isShort = await isVaultShort(tx, gateway)
  if (isShort) await reportObstacle(tx, 'vault_short', now)
  if (settledSome) await lift(tx, obstacles, isShort, now)
}

/** After a round in which the node answered. An obstacle that holds up no transfer any more has no success to end it. */
export async function liftIdleObstacles(gateway: Gateway): Promise<void> {
  const { db, now } = gateway
  const open = await openObstacles(db)
  if (open.length === 0) return
  const [waiting] = await db.execute(
    sql`select sequence from gateway.progress where status = 'processing' and step = 'settle' limit 1`,
  )
  if (!waiting) await lift(db, open, await isVaultShort(db, gateway), now())
}

function lift(db: Database, passed: Obstacle[], isShort: boolean, now: Date): Promise<void> {
  const subjects = passed.filter((obstacle) => !(isShort && obstacle === 'vault_short'))
  return liftCases(db, ['settlement_blocked'], subjects, 'The obstacle has passed.', now)
}

async function isVaultShort(db: Database, { chart }: Gateway): Promise<boolean> {
  const id = chart(vault, 'USDC')
  return ((await readStandings(db, [id])).get(id)?.available.amount ?? 0n) < 0n
}

async function openObstacles(db: Database): Promise<Obstacle[]> {
  const rows = await db.execute<{ subject: Obstacle }>(sql`
    select subject from gateway."case" where kind = 'settlement_blocked' and status = 'open'`)
  return rows.map(({ subject }) => subject)
}
