import { dayOf } from '../../platform/calendar.ts'
import { openSince } from '../../records/books/day-totals.ts'
import { bank } from '../../records/chart.ts'
import { amounts } from '../../records/reconciliation/break.ts'
import { compareBank, missingFromBank } from '../bank/compare.ts'
import type { Services } from '../services.ts'
import type { Check } from './run.ts'

/** An entry that waits to be booked is no break, and neither is a posting that a later statement may still show. */
export async function checkBank(services: Pick<Services, 'db' | 'chart'>, check: Check): Promise<void> {
  const comparisons = await compareBank(services)
  const earliest = dayOf((await openSince(services.db)) ?? new Date(0))
  const openDay = (day: string | null): string => (day && day > earliest ? day : earliest)
  check.mend(() => true)
  for (const { currency, statements, items } of comparisons) {
    for (const { kind, day, amount, overdue } of items) {
      if (kind === 'opening') {
        check.report({
          kind: 'bank_balance',
          about: currency,
          detail: `${bank} differs from the ${currency} statements, which begin on ${day}, by an amount that no entry or posting explains.`,
          amounts: amounts(currency, statements - amount, statements),
          particulars: { account: bank, day: openDay(day) },
        })
      } else if (overdue) {
        check.report({
          ...missingFromBank(overdue),
          detail: `The ${overdue.kind} ${overdue.subject} of ${day} is on no statement, although they reach past that day.`,
          amounts: amounts(currency, overdue.amount, 0n),
          particulars: {
            account: bank,
            day: openDay(day),
            posting: overdue.subject,
            account_id: overdue.accountId ?? undefined,
          },
        })
      }
    }
  }
}
