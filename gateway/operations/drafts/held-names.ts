import { type Finding, figure } from '../../payroll/table.ts'
import type { DraftRow } from '../../records/draft-rows.ts'
import { lookUpNames } from '../names.ts'
import type { Services } from '../services.ts'

/** A provider answers some ten lookups a second, and someone is waiting for the draft. */
const lookupsWithinMs = 10_000

/** Asks who holds each account, where the provider can say, and notes on the row a name that differs, to be screened. */
export async function nameWarnings(services: Pick<Services, 'providers'>, rows: DraftRow[]): Promise<Finding[]> {
  const rails = services.providers.all
    .filter((each) => each.isCurrent && each.adapter.lookUpName)
    .map(({ rail }) => rail)
  // The largest payments are asked about first, in case there is no time for all.
  const asked = rows
    .filter(({ rail, line }, index) => rails.includes(rail) && line !== rows[index - 1]?.line)
    .sort((a, b) => Number(b.send.amount - a.send.amount))
  const accounts = asked.map(({ rail, recipient: { name, account } }) => ({ rail, name, account }))
  const checks = await lookUpNames(services, accounts, { withinMs: lookupsWithinMs })

  const warnings: Finding[] = []
  const heldNames = new Map<number, string>()
  for (const [index, { result, heldName }] of checks.entries()) {
    const row = asked[index] as DraftRow
    const { line } = row
    if (heldName && heldName !== row.recipient.name) heldNames.set(line, heldName)
    if (result === 'mismatch') {
      row.heldName = heldName
      warnings.push({
        line,
        field: 'name',
        code: 'name_differs',
        detail: 'The provider has another name for this account.',
      })
    } else if (result === 'no_account') {
      warnings.push({
        line,
        field: 'recipient',
        code: 'account_unknown',
        detail: 'The provider knows no such account.',
      })
    }
  }
  for (const row of rows.filter(({ line }) => heldNames.has(line)))
    row.recipient = { ...row.recipient, heldName: heldNames.get(row.line) }
  const unchecked = checks.filter(({ result }) => result === 'unchecked').length
  const detail = `The provider did not check ${figure(unchecked)} of ${figure(asked.length)} names in time. The largest sums were asked about first.`
  return unchecked > 0 ? [...warnings, { line: null, field: 'name', code: 'names_unchecked', detail }] : warnings
}
