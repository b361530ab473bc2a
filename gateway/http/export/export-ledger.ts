import type { Context } from 'hono'
import { z } from 'zod'
import { trialBalance } from '../../../ledger/index.ts'
import type { Services } from '../../operations/services.ts'
import { shifted } from '../../platform/calendar.ts'
import { fieldProblem } from '../../platform/problem.ts'
import { allDayRates } from '../../records/books/day-rates.ts'
import { journalRangesOf } from '../../records/books/day-totals.ts'
import { inBookOrder } from '../../records/chart.ts'
import { accountNamePages, journalPages } from '../../records/journals.ts'
import { instant, spanFields, spanOf } from '../schemas/common.ts'
import { csv } from './csv.ts'
import { download } from './download.ts'
import { hledger } from './hledger.ts'

const formats = {
  csv: { mediaType: 'text/csv', extension: 'csv' },
  hledger: { mediaType: 'text/plain', extension: 'journal' },
}

export const exportQuery = z.strictObject({
  format: z.enum(['csv', 'hledger']).default('csv'),
  ...spanFields,
  as_of: instant.optional().openapi({ description: 'In place of `until`: up to and including this time.' }),
})

export const exportMediaTypes = Object.values(formats).map((format) => format.mediaType)

export async function exportLedger(
  services: Pick<Services, 'db' | 'chart' | 'log' | 'now'>,
  context: Context,
  query: z.output<typeof exportQuery>,
): Promise<Response> {
  const { db, chart } = services
  if (query.until && query.as_of) throw fieldProblem('invalid_request', 'as_of', 'Give either until or as_of.')
  const span = spanOf({ from: query.from, until: query.as_of ? shifted(query.as_of, 1) : query.until })
  const pages = journalPages(db, span, await journalRangesOf(db, span))
  const send = (chunks: AsyncGenerator<string>): Response =>
    download(services, context, { name: 'causeway', ...formats[query.format] }, chunks)
  if (query.format === 'csv') return send(csv(pages))

  const eve = span.from && shifted(span.from, -1)
  const opening = eve && { at: eve, balances: await trialBalance(db, eve) }
  return send(
    hledger(pages, {
      currencies: inBookOrder(chart.currencies),
      accountNames: accountNamePages(db),
      rates: await allDayRates(db),
      opening,
    }),
  )
}
