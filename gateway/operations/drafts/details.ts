// The details that a draft's payments must carry.
import type { Finding } from '../../payroll/table.ts'
import { groupsOf } from '../../platform/groups.ts'
import { fieldsProblem } from '../../platform/problem.ts'
import type { Sender } from '../../records/accounts.ts'
import { missingDetails } from '../required-details.ts'
import type { Services } from '../services.ts'
import type { PricedRow } from './price-rows.ts'

/** How a file gives each detail that is not the sender's. */
const columns: Record<string, string> = {
  'recipient.address.city': 'city',
  'recipient.address.line': 'address',
  'recipient.address.postal_code': 'postal_code',
}

/** What the account lacks concerns the whole draft. So does a detail that every one of several rows lacks. */
export async function detailFindings(
  services: Pick<Services, 'db' | 'settings'>,
  sender: Sender,
  rows: PricedRow[],
): Promise<Finding[]> {
  const { ofSender, ofPayments } = await missingDetails(services, sender, rows)
  const code = 'details_required'
  const findings = [...ofPayments].flatMap(([index, errors]) =>
    errors.map(({ field: path, message }): Finding => {
      const field = columns[path] ?? path
      const remedy = columns[path]
        ? `Give it in a column headed ${field}.`
        : `Give it for the whole file, or in a column headed ${field}.`
      return { line: (rows[index] as PricedRow).line, field, code, detail: `${message} ${remedy}` }
    }),
  )
  const ofRows = groupsOf(findings, ({ field }) => field).flatMap((found) =>
    found.length === rows.length && rows.length > 1
      ? { ...found[0], line: null }
      : found.filter(({ line }, index) => line !== found[index - 1]?.line),
  )
  return [...ofSender.map(({ field, message }) => ({ line: null, field, code, detail: message })), ...ofRows]
}

/** For rows that come from no file, which could be corrected. */
export async function requireDetails(
  services: Pick<Services, 'db' | 'settings'>,
  sender: Sender,
  rows: PricedRow[],
): Promise<void> {
  const { ofSender, ofPayments } = await missingDetails(services, sender, rows)
  const firsts = new Map<string, (typeof ofSender)[number]>()
  for (const [index, errors] of ofPayments) {
    for (const error of errors.filter(({ field }) => !firsts.has(field)))
      firsts.set(error.field, {
        ...error,
        message: `${error.message} Line ${rows[index]?.line} is the first without it.`,
      })
  }
  const errors = [...ofSender, ...firsts.values()]
  if (errors.length > 0) throw fieldsProblem('details_required', errors)
}
