import assert from 'node:assert/strict'
import { eq } from 'drizzle-orm'
import { credit, debit, lockAccounts, type Money, moneyJson, post, type Standing } from '../../ledger/index.ts'
import { type Actor, audit } from '../access/audit.ts'
import { isHalted } from '../cases/cases.ts'
import { bank } from '../chart.ts'
import type { Gateway } from '../gateway.ts'
import { createOnce, type Idempotency } from '../idempotency.ts'
import { fieldProblem } from '../problem.ts'
import { fundsProblem, halted } from '../transfers/admit.ts'
import type { Account } from './accounts.ts'
import { fundings } from './schema.ts'

export interface FundingRequest {
  kind: 'deposit' | 'withdrawal'
  account: Account
  amount: Money
  actor: Actor
  idempotency: Idempotency | undefined
}

export type Funding = typeof fundings.$inferSelect & { replayed: boolean }

/** Books money that has reached our bank for a customer, or is to leave it. It moves none itself. */
export async function fund({ db, chart, now }: Gateway, request: FundingRequest): Promise<Funding> {
  const { kind, account, amount, actor, idempotency } = request
  const scope = { prefix: kind === 'deposit' ? 'dep' : 'wd', scope: account.id, idempotency } as const

  const { id, replayed } = await createOnce(db, scope, async (tx, id) => {
    if (amount.currency !== account.currency) {
      throw fieldProblem(
        'invalid_request',
        'currency',
        `The account holds ${account.currency}. Give the amount in that.`,
      )
    }
    // A restored database may show money that has since been spent.
    if (kind === 'withdrawal' && (await isHalted(tx))) throw halted()
    const standing = (await lockAccounts(tx, [account.number])).get(account.number) as Standing
    const problem = fundsProblem(standing, standing.available.amount, kind === 'deposit' ? 0n : amount.amount)
    if (problem) throw problem

    const [from, to] = kind === 'deposit' ? [bank, account.number] : [account.number, bank]
    const createdAt = now()
    const [journal] = await post(
      tx,
      chart,
      [{ kind, memo: id, entries: [debit(from, amount), credit(to, amount)] }],
      createdAt,
    )
    await tx.insert(fundings).values({ id, journal: journal as number, createdAt })
    await audit(tx, [{ actor, action: `account.${kind}`, subject: account.id, detail: moneyJson(amount) }], createdAt)
  })

  const [funding] = await db.select().from(fundings).where(eq(fundings.id, id))
  assert(funding)
  return { ...funding, replayed }
}
