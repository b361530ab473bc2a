import { type Balance, formatMoney, type Money, money, readBalances } from '../../../ledger/index.ts'
import type { RailName } from '../../../rails/index.ts'
import { accountChangedWarnings } from '../../payroll/payees.ts'
import { type Finding, figure } from '../../payroll/table.ts'
import { dailyCapWarnings, type Payment, paidBeforeWarnings, samePaymentWithinMs } from '../../payroll/warnings.ts'
import { dayOf } from '../../platform/calendar.ts'
import type { Database } from '../../platform/database.ts'
import { type Account, findAccount, type Sender } from '../../records/accounts.ts'
import { readBlockers } from '../../records/blockers.ts'
import { vault } from '../../records/chart.ts'
import { type Draft, listDrafts } from '../../records/drafts.ts'
import { formerAccountsOf } from '../../records/recipients.ts'
import { sentOn } from '../../records/screenings.ts'
import { readEarlierTransfers } from '../../records/transfers/earlier.ts'
import { statusOfRail } from '../rails.ts'
import type { Services } from '../services.ts'
import { savedSinceWarnings } from './saved.ts'
import type { RowId } from './transfer-ids.ts'

// Nothing here reads a screening or a case, so no warning can tell a client of a sanctions match.

/** The warnings that a payment made since can add to, so approval looks for them again. */
export const historyCodes = [
  'file_paid_before',
  'paid_before',
  'paid_before_restore',
  'daily_cap',
  'account_changed',
  'recipient_changed',
]

const ofAll = (code: string, detail: string, field: string | null = null): Finding => ({
  line: null,
  field,
  code,
  detail,
})

/** What tells a draft's payments from another's. */
type Source = Pick<Draft, 'digest'> & Partial<Pick<Draft, 'repeatOf'>>

/** The batch that a draft repeats on purpose is no cause for a warning, though a later copy of it is. */
export async function fileWarnings(db: Database, sender: Sender, { digest, repeatOf }: Source): Promise<Finding[]> {
  const copies = digest ? await listDrafts(db, { account: sender.number, digest }, { limit: 1 }) : []
  return copies
    .filter(({ batchId }) => batchId !== repeatOf)
    .map(({ closedAt, batchId }) =>
      ofAll(
        'file_paid_before',
        `A file with these very payments was approved on ${dayOf(closedAt as Date)}, as ${batchId}.`,
      ),
    )
}

export async function historyWarnings(
  services: Pick<Services, 'db' | 'now' | 'settings'>,
  sender: Sender,
  payments: Payment[],
  source: Source,
): Promise<Finding[]> {
  if (payments.length === 0) return []
  const [now, { rails }] = [services.now(), services.settings]
  // Copies of the file are read before the transfers, so that if a copy is found, its transfers are found too.
  const ofFile = await fileWarnings(services.db, sender, source)
  const retried = payments.filter(({ retryOf }) => retryOf)
  const savedIds = [...new Set(payments.flatMap(({ recipient }) => recipient.savedId ?? []))]
  const formerAccounts = await formerAccountsOf(services.db, savedIds)
  const earlier = await readEarlierTransfers(services.db, rails, {
    account: sender.number,
    externalIds: [...new Set(payments.flatMap(({ externalId }) => externalId ?? []))],
    accountNumbers: payments.flatMap(({ rail, recipient }) => recipient.account[rails.get(rail).numberField] ?? []),
    since: new Date(now.getTime() - samePaymentWithinMs),
    names: retried.map(({ recipient }) => recipient.name),
    namedAfter: retried.reduce((least, { retryOf }) => Math.min(least, retryOf as number), Number.MAX_SAFE_INTEGER),
    savedIds,
    payees: payments.map(({ recipient }) => recipient),
    formerAccounts: [...formerAccounts.values()].flat(),
  })
  return ofFile.concat(
    paidBeforeWarnings(payments, earlier, now),
    dailyCapWarnings(rails, payments, earlier, now),
    accountChangedWarnings(payments, earlier, formerAccounts),
    await savedSinceWarnings(services.db, sender, payments),
  )
}

export function restoreWarnings(payments: Payment[], ids: RowId[]): Finding[] {
  const detail =
    'This was sent before the database was restored. Approving books it, and pays nobody again. To pay it once more, approve this and then upload it anew.'
  const lines = new Set(payments.filter((_, index) => ids[index]?.isLost).map(({ line }) => line))
  return [...lines].map((line) => ({ line, field: null, code: 'paid_before_restore', detail }))
}

interface Needs {
  send: Money
  usdc: Money
  rails: RailName[]
  /** The line of each payment that costs more than this. */
  linesOver(amount: bigint): Promise<number[]>
  /** What a line is called: in JSON, a row. */
  noun?: string
}

/** What would stop or delay these payments now. It is never stored, so a deposit, say, takes its warning away. */
export interface Preflight {
  balanceAfter: Money
  warnings: Finding[]
}

export async function readPreflight(
  services: Pick<Services, 'db' | 'chart' | 'now' | 'settings'>,
  sender: Sender,
  needs: Needs,
): Promise<Preflight> {
  const { db, chart, settings } = services
  const { send, usdc, rails } = needs
  const vaultId = chart(vault, 'USDC')
  const balances = await readBalances(db, [sender.number, vaultId])
  const { available, frozen } = balances.get(sender.number) as Balance
  const lacking = ({ amount, currency }: Money, held = 0n): string | undefined =>
    amount > held ? formatMoney(money(amount - held, currency)) : undefined
  const [funds, liquidity] = [lacking(send, available.amount), lacking(usdc, balances.get(vaultId)?.available.amount)]

  const warnings: Finding[] = []
  if (frozen) warnings.push(ofAll('account_frozen', 'The account is frozen, and can send nothing.', 'account_id'))
  if (funds) {
    const detail = `The account lacks ${funds}: it has ${formatMoney(available)} available. Deposit the rest.`
    warnings.push(ofAll('insufficient_funds', detail, 'account_id'))
  }
  if (liquidity)
    warnings.push(ofAll('insufficient_liquidity', `The vault lacks ${liquidity}. It must be topped up first.`))
  warnings.push(...(await limitWarnings(services, sender, needs)))
  const blockers = await readBlockers(db)
  for (const rail of rails) {
    const status = statusOfRail(rail, blockers, settings)
    const detail = `${settings.rails.titleOf(rail)} is ${status}. Its payments will wait until it is back.`
    if (status !== 'up') warnings.push(ofAll(`rail_${status}`, detail, 'rail'))
  }
  return { balanceAfter: money(available.amount - send.amount, send.currency), warnings }
}

const linesNamedMax = 10

async function limitWarnings(
  { db, now }: Pick<Services, 'db' | 'now'>,
  sender: Sender,
  { send, linesOver, noun = 'line' }: Needs,
): Promise<Finding[]> {
  const { perTransferMax, perDayMax } = (await findAccount(db, sender.id)) as Account
  const shown = (amount: bigint): string => formatMoney(money(amount, sender.currency))
  const warnings: Finding[] = []
  const lines = perTransferMax === null ? [] : await linesOver(perTransferMax)
  if (perTransferMax !== null && lines.length > 0) {
    const first = lines.slice(0, linesNamedMax).map((line) => `${noun} ${line}`)
    const rest = lines.length > first.length ? ` and ${figure(lines.length - first.length)} more` : ''
    const detail = `Payments over the account’s limit of ${shown(perTransferMax)} will wait for a review: ${first.join(', ')}${rest}.`
    warnings.push(ofAll('over_transfer_limit', detail, 'account_id'))
  }
  const sent = perDayMax === null ? 0n : await sentOn(db, sender.number, dayOf(now()))
  if (perDayMax !== null && sent + send.amount > perDayMax) {
    const detail = `The account may send ${shown(perDayMax)} in a day, and has sent ${shown(sent)} today. These payments take it to ${shown(sent + send.amount)}, so those past the limit will wait for a review.`
    warnings.push(ofAll('over_daily_limit', detail, 'account_id'))
  }
  return warnings
}
