import type { ConfirmedTransaction, Movement } from '../../../chain/index.ts'
import type { Entry } from '../../../ledger/index.ts'
import { balanceOf, credit, debit, formatMoney, money, moneyJson, post, readChart } from '../../../ledger/index.ts'
import { type NewCase, openCases } from '../../records/cases.ts'
import { dustBelow, funding, gas, overpayment, receivable, vault, writtenOff } from '../../records/chart.ts'
import { bookedMovementHashes } from '../../records/journals.ts'
import { readPartnerAddresses } from '../../records/partner-addresses.ts'
import { takeBackWriteOff } from '../../records/receivables.ts'
import { recover } from '../settlement/receivables.ts'
import type { Commit } from '../step.ts'

/** Books USDC and ETH that came or went outside the saga, and opens a case for what left for no reason that we know. */
export async function bookMovements(
  movements: Movement[],
  transactions: ConfirmedTransaction[],
  given: Commit,
): Promise<void> {
  if (movements.length === 0) return
  const { tx, now } = given
  const partnersAt = await readPartnerAddresses(tx)
  // A process with a newer configuration may have opened a partner's accounts since this one started.
  const commit = { ...given, chart: await readChart(tx) }
  const isDust = ({ asset, amount, counterparty }: Movement): boolean =>
    amount > 0n && amount < dustBelow[asset] && partnersAt(counterparty).length === 0
  const rest = movements.filter((movement) => !isDust(movement))
  const booked = await bookedMovementHashes(
    tx,
    rest.flatMap(({ txHash }) => txHash ?? []),
  )

  for (const movement of [...summed(movements.filter(isDust)), ...rest]) {
    const { asset, amount, counterparty, txHash, blockNumber } = movement
    // A lost block's movements were taken out as one sum, against funding. One that is mined again only undoes that.
    const isRepeat = txHash !== null && booked.has(txHash)
    const partners = asset === 'USDC' && !isRepeat ? partnersAt(counterparty) : []
    const memo = txHash ?? `block ${blockNumber}`
    const held = debit(asset === 'USDC' ? vault : gas, money(amount, asset))
    const book = (kind: string, entries: Entry[]): Promise<number[]> =>
      post(tx, commit.chart, [{ kind, memo, entries: [held, ...entries] }], now)

    if (amount > 0n) {
      if (partners.length > 0) await book('recovery', await repayment(amount, partners, memo, commit))
      else await book('inflow', [credit(funding, money(amount, asset))])
      continue
    }
    const { entries, left } = await paidBack(-amount, partners, commit)
    const [journal] = await book('outflow', [...entries, debit(funding, money(left, asset))])
    // What someone else sent from our key has halted the gateway, and a total of unread blocks has its own case.
    const hasCase = movement.isTotal || transactions.some(({ hash, fee }) => hash === txHash && fee.totalWei > 0n)
    if (left > 0n && !hasCase && !isRepeat) await openCases(tx, [outflowCase(movement, left, journal)], now)
  }
}

/** One movement for each asset, so that no number of them holds the vault's lock for long. */
function summed(dust: Movement[]): Movement[] {
  const sums = new Map<Movement['asset'], Movement>()
  for (const movement of dust) {
    const sum = sums.get(movement.asset)
    sums.set(
      movement.asset,
      sum ? { ...movement, amount: sum.amount + movement.amount, counterparty: null, txHash: null } : movement,
    )
  }
  return [...sums.values()]
}

/** It pays open debts first, and then those that were written off. Only the rest is owed back. */
async function repayment(amount: bigint, partners: string[], source: string, commit: Commit): Promise<Entry[]> {
  const entries: Entry[] = []
  let left = amount
  for (const name of partners) {
    const owed = await recover(commit, name, left, source)
    entries.push(credit(receivable(name), money(owed, 'USDC')))
    left -= owed
  }
  let takenBack = 0n
  for (const name of partners) takenBack += await takeBackWriteOff(commit.tx, name, left - takenBack)
  return [
    ...entries,
    credit(writtenOff, money(takenBack, 'USDC')),
    credit(overpayment(partners[0] as string), money(left - takenBack, 'USDC')),
  ]
}

/** USDC that goes to a partner first pays what we owe it. */
async function paidBack(
  amount: bigint,
  partners: string[],
  { tx, chart }: Commit,
): Promise<{ entries: Entry[]; left: bigint }> {
  const entries: Entry[] = []
  let left = amount
  for (const name of partners) {
    const owed = -(await balanceOf(tx, chart(overpayment(name), 'USDC')))
    if (owed <= 0n) continue
    // biome-ignore lint/complexity/useMathMinMax: Math.min takes no bigint.
    const paid = owed < left ? owed : left
    entries.push(debit(overpayment(name), money(paid, 'USDC')))
    left -= paid
  }
  return { entries, left }
}

function outflowCase(
  { asset, counterparty, txHash, blockNumber }: Movement,
  amount: bigint,
  journal?: number,
): NewCase {
  const left = money(amount, asset)
  const source = asset === 'USDC' ? 'the vault' : 'the operator’s wallet'
  return {
    kind: 'unexplained_outflow',
    subject: String(journal),
    summary: `${formatMoney(left)} left ${source}${counterparty ? ` for ${counterparty}` : ''}, and the gateway did not send it. Find out who did.`,
    evidence: { amount: moneyJson(left), to: counterparty, tx_hash: txHash, block_number: blockNumber },
  }
}
