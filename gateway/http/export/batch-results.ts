import { stringify } from 'csv-stringify/sync'
import type { Context } from 'hono'
import { decimalsOf, formatAmount, type Money } from '../../../ledger/index.ts'
import type { RailRegistry } from '../../../rails/index.ts'
import { causeOf, type RowResult, readResults } from '../../operations/batch-results.ts'
import type { NamedFinding, NamedFindings } from '../../operations/drafts/findings.ts'
import type { Services } from '../../operations/services.ts'
import { type Batch, sequencesOfBatch } from '../../records/batches.ts'
import { receiptOf } from '../../records/transfers/payout.ts'
import { sendText } from '../send-text.ts'
import { asText } from './csv.ts'

/** A spreadsheet would drop these digits' leading zeros, or round them. */
const asDigits = (text: string | null | undefined): string =>
  text && /^(0\d+|\d{12,})$/.test(text) ? `'${text}` : asText(text)

/** 12.500 could be read as twelve thousand, and 12.5000 cannot. */
const asAmount = (sum: Money): string => formatAmount(sum) + (decimalsOf(sum.currency) === 3 ? '0' : '')

/** A line shows its payment's latest try. Its columns are the template's, so corrected rows can be uploaded as they are. */
const columnsFor = (rails: RailRegistry): [heading: string, cell: (result: RowResult) => string][] => [
  ['line', ({ line }) => String(line)],
  ['status', ({ latest }) => latest.progress.status],
  [
    'paid',
    ({ lineage: { isPaid, isBlocked } }) => (isPaid === null && !isBlocked ? 'not known yet' : isPaid ? 'yes' : 'no'),
  ],
  ['name', ({ latest }) => asText(latest.recipient.name)],
  ['amount', ({ latest }) => asAmount(latest.receive)],
  ['currency', ({ latest }) => latest.receive.currency],
  ['receipt', ({ latest }) => asDigits(receiptOf(latest.progress.payout))],
  ['cause', (result) => asText(causeOf(result))],
  ['failure_code', ({ latest }) => latest.progress.failure?.code ?? ''],
  ['rail', ({ latest }) => latest.rail],
  ...rails.fields.map(({ name }): ReturnType<typeof columnsFor>[0] => [
    name,
    ({ latest }) => asDigits(latest.recipient.account[name] ?? latest.recipient.extras?.[name]),
  ]),
  ['reference', ({ latest }) => asText(latest.reference)],
  ['external_id', ({ latest }) => asText(latest.externalId)],
  ['cost', ({ latest }) => formatAmount(latest.send)],
  ['cost_currency', ({ latest }) => latest.send.currency],
  ['transfer_id', ({ transfer }) => transfer.id],
  ['retried_in', ({ retriedIn }) => retriedIn ?? ''],
  ['latest_transfer_id', ({ latest }) => latest.id],
  ['purpose', ({ latest }) => latest.purpose ?? ''],
  ['source_of_funds', ({ latest }) => latest.sourceOfFunds ?? ''],
  ['address', ({ latest }) => asText(latest.recipient.address?.line)],
  ['city', ({ latest }) => asText(latest.recipient.address?.city)],
  ['postal_code', ({ latest }) => asDigits(latest.recipient.address?.postalCode)],
  ['address_country', ({ latest }) => latest.recipient.address?.country ?? ''],
]

export const csvDownload = (context: Context, name: string, content: string): Response =>
  sendText(context, content, 200, {
    'content-type': 'text/csv; charset=utf-8',
    'content-disposition': `attachment; filename="${name}.csv"`,
    'x-content-type-options': 'nosniff',
    'cache-control': 'no-store',
  })

/** One line for each transfer, in the file's order. The byte-order mark is what makes Excel read it as UTF-8. */
export async function exportResults(
  { db, settings }: Pick<Services, 'db' | 'settings'>,
  context: Context,
  batch: Batch,
): Promise<Response> {
  const columns = columnsFor(settings.rails)
  const lines = [stringify([columns.map(([heading]) => heading)], { bom: true })]
  for await (const result of readResults(db, batch, sequencesOfBatch(batch))) {
    lines.push(stringify([columns.map(([, cell]) => cell(result))], { quoted_match: /[\r\t;]/ }))
  }
  return csvDownload(context, `results-${batch.id}`, lines.join(''))
}

/** A draft's errors and warnings, to work through beside the file. */
export function exportFindings(context: Context, id: string, { errors, warnings }: NamedFindings): Response {
  const rowsOf = (kind: string, findings: NamedFinding[]): unknown[][] =>
    findings.map(({ line, field, code, detail, plain, name }) => [
      line,
      kind,
      field,
      code,
      asText(plain ?? detail),
      asText(name),
    ])
  const header = ['line', 'kind', 'field', 'code', 'detail', 'name']
  const rows = [header, ...rowsOf('error', errors), ...rowsOf('warning', warnings)]
  return csvDownload(context, `findings-${id}`, stringify(rows, { bom: true, quoted_match: /[\r\t;]/ }))
}
