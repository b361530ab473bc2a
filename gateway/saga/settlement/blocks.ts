import type { SettlementBlockReason } from '../../../chain/index.ts'
import { type Chart, readBalances } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { acknowledgedSince, liftCases, openCases, openSubjects } from '../../records/cases.ts'
import { vault } from '../../records/chart.ts'
import { isAnyTransferAt } from '../../records/transfers/store.ts'
import type { SagaServices } from '../services.ts'
import type { Commit } from '../step.ts'

const causes: Record<SettlementBlockReason | 'gateway_error', string> = {
  usdc_paused: 'USDC is paused by its issuer.',
  vault_paused: 'The vault is paused. Its owner can unpause it.',
  vault_blacklisted: 'USDC’s issuer has blocked the vault’s address. This is an incident: contact the issuer.',
  vault_short: 'The vault holds less USDC than accepted transfers need. Top it up.',
  daily_limit: 'They would pass the vault’s daily limit. It starts again at midnight UTC, and its owner can raise it.',
  not_operator: 'The vault’s operator is not this gateway’s key.',
  gas_low: 'The operator’s wallet cannot pay for gas. Send it ETH.',
  fee_ceiling: 'Gas costs more than the configured ceiling.',
  chain_halted: 'The chain is making no new blocks.',
  node_unreachable: 'No RPC node gives usable answers.',
  signer_failed: 'The operator’s signer does not sign.',
  gateway_error: 'The gateway has met an error of its own while following the chain. Report it.',
}

/** A small settlement can succeed while a larger one still waits for the daily limit. */
const endedByAnySuccess = Object.keys(causes).filter((reason) => reason !== 'daily_limit')

const acknowledgedForMs = 60 * 60_000

export async function reportBlock(
  db: Database,
  reason: keyof typeof causes,
  now: Date,
  detail?: string,
): Promise<void> {
  if ((await openReasons(db)).includes(reason)) return
  const acknowledged = await acknowledgedSince(db, 'settlement_blocked', new Date(now.getTime() - acknowledgedForMs))
  if (acknowledged.includes(reason)) return
  const summary = `Settlements are waiting, and will go on by themselves. ${causes[reason]}`
  await openCases(
    db,
    [{ kind: 'settlement_blocked', subject: reason, summary, evidence: { obstacle: reason, detail } }],
    now,
  )
}

/** After a booking: a shortfall is reported before any settlement meets it, and a success shows that the way is clear. */
export async function reviewBlocks({ tx, now, chart }: Commit, settledSome: boolean): Promise<void> {
  const isShort = await isVaultShort(tx, chart)
  if (isShort) await reportBlock(tx, 'vault_short', now)
  if (settledSome) await lift(tx, endedByAnySuccess, isShort, now)
}

/** After a round in which the node answered. A case that delays no transfer is lifted here, because no settlement will come to lift it. */
export async function liftIdleBlocks({ db, chart, now }: Pick<SagaServices, 'db' | 'chart' | 'now'>): Promise<void> {
  const open = await openReasons(db)
  if (open.length === 0) return
  if (!(await isAnyTransferAt(db, 'settle'))) await lift(db, open, await isVaultShort(db, chart), now())
}

export const liftDailyLimit = ({ tx, now }: Commit): Promise<void> => lift(tx, ['daily_limit'], false, now)

function lift(db: Database, passed: string[], isShort: boolean, now: Date): Promise<void> {
  const subjects = passed.filter((reason) => !(isShort && reason === 'vault_short'))
  return liftCases(db, ['settlement_blocked'], subjects, 'The obstacle has passed.', now)
}

async function isVaultShort(db: Database, chart: Chart): Promise<boolean> {
  const id = chart(vault, 'USDC')
  return ((await readBalances(db, [id])).get(id)?.available.amount ?? 0n) < 0n
}

const openReasons = (db: Database): Promise<string[]> => openSubjects(db, 'settlement_blocked')

const bars = {
  partner_blacklisted: 'USDC’s issuer has blocked its address.',
  partner_not_listed: 'It is not listed in the vault, whose owner can list it.',
}

export async function reportBarredPartner(
  db: Database,
  partner: string,
  bar: keyof typeof bars,
  now: Date,
): Promise<void> {
  if ((await acknowledgedSince(db, 'partner_barred', new Date(now.getTime() - acknowledgedForMs))).includes(partner))
    return
  const summary = `${partner} cannot be paid, so its corridors give no quotes, and transfers already accepted are refunded. ${bars[bar]}`
  await openCases(db, [{ kind: 'partner_barred', subject: partner, summary, evidence: { partner, code: bar } }], now)
}
