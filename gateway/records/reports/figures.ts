import { sql } from 'drizzle-orm'
import { balanceOf, type Chart, type Money, money, readBalances } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import type { CaseKind } from '../cases.ts'
import { gas, vault } from '../chart.ts'
import { countByStatus } from '../events.ts'
import type { Status } from '../transfers/transfer.ts'
import { readBacklogs } from '../webhook-backlog.ts'

export const openStatuses = ['processing', 'in_review', 'compensating', 'compensation_failed'] as const

export interface Figures {
  transfers: Partial<Record<Status, number>>
  oldestAgeSeconds: Partial<Record<Status, number>>
  openCases: Partial<Record<CaseKind, number>>
  webhooks: { pending: number; oldestAgeSeconds: number }
  usdc: Money
  usdcAvailable: Money
  gas: Money
}

/** Each query reads a running total, or an index of what is open, so none costs more as history grows. */
export async function readFigures(db: Database, chart: Chart, now: Date): Promise<Figures> {
  // The status is given as a range, so that only the index of open transfers yields this order. With `=`, Postgres may
  // walk all history.
  const oldest = await db.execute<{ status: Status; at: string }>(sql`
    select wanted.status, (
      select extract(epoch from created_at) from gateway.transfer where sequence = oldest.sequence
    ) as at
    from unnest(${`{${openStatuses}}`}::gateway.transfer_status[]) as wanted(status), lateral (
      select sequence from gateway.progress
      where status >= wanted.status and status <= wanted.status and status <> 'completed'
      order by status, sequence limit 1
    ) oldest`)
  const cases = await db.execute<{ kind: CaseKind; count: number }>(sql`
    select kind, count(*)::int as count from gateway."case" where status = 'open' group by kind`)
  const [balance] = (await readBalances(db, [chart(vault, 'USDC')])).values()
  const backlogs = await readBacklogs(db)
  const nowSeconds = now.getTime() / 1000
  return {
    transfers: await countByStatus(db),
    oldestAgeSeconds: Object.fromEntries(oldest.map(({ status, at }) => [status, nowSeconds - Number(at)])),
    openCases: Object.fromEntries(cases.map(({ kind, count }) => [kind, count])),
    webhooks: {
      pending: backlogs.reduce((sum, { pending }) => sum + pending, 0),
      oldestAgeSeconds: backlogs.reduce((most, { since }) => Math.max(most, nowSeconds - since.getTime() / 1000), 0),
    },
    usdc: balance?.posted ?? money(0n, 'USDC'),
    usdcAvailable: balance?.available ?? money(0n, 'USDC'),
    gas: money(await balanceOf(db, chart(gas, 'ETH')), 'ETH'),
  }
}
