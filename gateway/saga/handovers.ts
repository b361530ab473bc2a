import { randomUUID } from 'node:crypto'
import type { Transfer } from '../records/transfers/transfer.ts'

/**
 * Cohorts as a commit stored them, kept for the jobs that it made, so that a job which runs in the same process need not
 * read them back. A copy may be out of date, as any that is read may be: the next compare-and-set decides.
 */
export interface Handovers {
  /** Gives a ticket for the job to carry, or none if too much is kept already. */
  leave(cohort: Transfer[]): string | undefined
  /** Gives a cohort once, so a job that is tried again reads its own. */
  take(ticket: string | undefined): Transfer[] | undefined
}

const transfersKeptMax = 8_000
/** By then another process has the job, or the commit failed. */
const keptForMs = 5_000

export function createHandovers(): Handovers {
  const kept = new Map<string | undefined, Transfer[]>()
  let transfersKept = 0

  function take(ticket: string | undefined): Transfer[] | undefined {
    const cohort = kept.get(ticket)
    kept.delete(ticket)
    transfersKept -= cohort?.length ?? 0
    return cohort
  }

  return {
    take,
    leave(cohort) {
      if (transfersKept + cohort.length > transfersKeptMax) return undefined
      // Sequences would not do as a ticket: a restored database gives them to other transfers.
      const ticket = randomUUID()
      kept.set(ticket, cohort)
      transfersKept += cohort.length
      setTimeout(take, keptForMs, ticket).unref()
      return ticket
    },
  }
}
