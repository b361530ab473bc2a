import { codeOf } from './database.ts'

/**
 * Takes a write that has been started, so that the next statement can follow it without waiting for its answer.
 * Postgres runs a transaction's statements in the order that they were sent.
 */
export type Meanwhile = (write: Promise<unknown>) => void

/** What Postgres answers to every statement that follows a failed one. */
const inFailedTransaction = '25P02'

/**
 * Runs a transaction's work, and fails if any of its writes does. It outlasts them all even then, since a statement
 * that was sent after the rollback would commit by itself.
 */
export async function pipelined<Result>(work: (meanwhile: Meanwhile) => Promise<Result>): Promise<Result> {
  const errors: unknown[] = []
  const started: Promise<unknown>[] = []
  const meanwhile: Meanwhile = (write) => started.push(write.catch((error) => errors.push(error)))

  const working = work(meanwhile)
  meanwhile(working)
  // The list grows for as long as anything in it runs.
  for (let done = 0; done < started.length; done++) await started[done]
  if (errors.length > 0) throw errors.find((error) => codeOf(error) !== inFailedTransaction) ?? errors[0]
  return working
}
