import { lockAccounts } from '../../ledger/index.ts'
import type { Jobs } from '../platform/jobs.ts'
import type { Account } from '../records/accounts.ts'
import type { Actor } from '../records/audit.ts'
import type { Commit } from '../saga/step.ts'
import { changeFreeze } from './accounts.ts'

/** Freezes an account as part of a decision on a case. Many cases of one sender freeze it, and log that, once. */
export async function freezeByDecision(
  account: Account,
  { actor, reason }: { actor: Actor; reason: string },
  jobs: Jobs,
  { tx, now }: Commit,
): Promise<void> {
  if ((await lockAccounts(tx, [account.number])).get(account.number)?.frozen) return
  await changeFreeze(tx, jobs, account, { frozen: true, actor, reason }, now)
}
