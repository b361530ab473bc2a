import { DrizzleQueryError } from 'drizzle-orm'

// SQLSTATE classes: connection, rollback by deadlock, resources, operator intervention, system, ended transaction.
const passingStates = /^(08|40|53|57|58|55P03|25P03|25006)/
const passingCodes = /^(CONNECT|QUERY_TIMEOUT|QUEUE_TIMEOUT|E[A-Z_]{3,}$)/

/** True when the database was unreachable or busy, so the same work may well succeed later. It may have committed. */
export function isPassingFault(thrown: unknown): boolean {
  const error = thrown instanceof DrizzleQueryError ? thrown.cause : thrown
  const code = error instanceof Error && 'code' in error ? String(error.code) : ''
  return passingStates.test(code) || (passingCodes.test(code) && !code.startsWith('ERR_'))
}
