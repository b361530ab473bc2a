import { money } from '../../../ledger/index.ts'
import { type Finding, inLineOrder } from '../../payroll/table.ts'
import { digestOf, repeatWarnings } from '../../payroll/warnings.ts'
import { Problem } from '../../platform/problem.ts'
import type { Price, QuoteRequest } from '../../pricing/price.ts'
import type { Sender } from '../../records/accounts.ts'
import type { DraftRow } from '../../records/draft-rows.ts'
import { totalOf } from '../admit.ts'
import type { BatchRow } from '../batch-rows.ts'
import type { PricedBatch } from '../batches.ts'
import type { Services } from '../services.ts'
import { nameWarnings } from './held-names.ts'
import { priceInParts, splitOffer } from './price-rows.ts'
import { historyWarnings, readPreflight } from './warnings.ts'

export type DryRunServices = Pick<Services, 'db' | 'chart' | 'market' | 'now' | 'providers' | 'settings'>

/** What a draft of these rows would warn of. Each finding's `line` is a row, counted from 0. */
export async function dryRunWarnings(
  services: DryRunServices,
  sender: Sender,
  given: BatchRow[],
  { priced, errors, totalSend }: PricedBatch,
): Promise<Finding[]> {
  const quoteOn = (line: number): QuoteRequest => given[line]?.quote as QuoteRequest
  const rows = priced.map(({ row: line = 0, rail, price, recipient, reference, externalId }): DraftRow => {
    const side = 'send' in quoteOn(line) ? 'send' : 'receive'
    return { line, rail, side, send: price.send, receive: price.receive, recipient, reference, externalId }
  })

  const pricer = await services.market.pricer(sender.id)
  const offers: Finding[] = []
  for (const { row: line = 0 } of errors.filter(({ code }) => code === 'amount_too_large')) {
    const quote = quoteOn(line)
    const parts = unlessRefused(() => priceInParts(pricer, quote))
    if (parts)
      offers.push({
        line,
        field: 'amount',
        code: 'over_rail_limit',
        detail: splitOffer(pricer.rulesOf(quote.rail), parts),
      })
  }

  const rails = [...new Set(rows.map(({ rail }) => rail))]
  const needs = {
    send: totalSend,
    usdc: money(totalOf(priced, 'usdc'), 'USDC'),
    rails,
    noun: 'row',
    linesOver: async (amount: bigint) => rows.flatMap(({ line, send }) => (send.amount > amount ? line : [])),
  }
  return inLineOrder(
    (await readPreflight(services, sender, needs)).warnings.concat(
      offers,
      repeatWarnings(rows, 'row'),
      await nameWarnings(services, rows),
      await historyWarnings(services, sender, rows, { digest: digestOf(rows) }),
    ),
  )
}

function unlessRefused(price: () => Price[]): Price[] | undefined {
  try {
    return price()
  } catch (error) {
    if (error instanceof Problem) return undefined
    throw error
  }
}
