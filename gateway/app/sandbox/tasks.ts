import { sql } from 'drizzle-orm'
import type { LocalChain } from '../../../chain/index.ts'
import type { Services } from '../../operations/services.ts'
import type { Task } from '../../platform/jobs.ts'
import { chainTask } from '../../saga/queues.ts'

/** Long enough to see the debt in the books before it is repaid. */
const repayAfterMs = 2_000

/** The simulated partners send back, on the chain and from their own keys, the USDC that they owe. */
export const repayTask = (
  { db, jobs, log, now }: Pick<Services, 'db' | 'jobs' | 'log' | 'now'>,
  chain: LocalChain,
): Task => ({
  name: 'sandbox-repay',
  everyMs: 1_000,
  expireSeconds: 30,
  hasWork: async () =>
    (await db.execute(sql`select 1 from gateway.receivable where outstanding > 0 limit 1`)).length > 0,
  async run() {
    const debts = await db.execute<{ partner: string; total: string }>(sql`
      select partner, sum(usdc) as total from gateway.receivable
      where partner in (select partner from gateway.receivable where outstanding > 0)
        and created_at <= ${new Date(now().getTime() - repayAfterMs).toISOString()}
      group by partner`)
    for (const { partner, total } of debts) {
      // One that cannot repay, as when USDC has blacklisted it, stays in debt and holds up no other.
      await chain
        .repay(partner, BigInt(total))
        .catch((error) => log.warn({ error, partner }, 'a partner could not repay'))
    }
    if (debts.length > 0) jobs.runNow(chainTask)
  },
})

/** PGlite has no autovacuum. */
export const vacuumTask = ({ db }: Pick<Services, 'db'>): Task => ({
  name: 'sandbox-vacuum',
  everyMs: 5 * 60_000,
  expireSeconds: 120,
  async run() {
    await db.execute(sql`vacuum pgboss.job, pgboss.queue, ledger.hold, ledger.account, gateway.progress`)
  },
})
