import { z } from '@hono/zod-openapi'
import { formatAmount, money, moneyJson, statement } from '../../../ledger/index.ts'
import { type FundingRequest, fund } from '../../operations/accounts.ts'
import type { Services } from '../../operations/services.ts'
import { fieldProblem } from '../../platform/problem.ts'
import { sendCurrencies } from '../../pricing/price.ts'
import { idsOfSequences } from '../../records/transfers/store.ts'
import { visibleAccount } from '../access.ts'
import { fundingShape, statementLineShape } from '../shapes/accounts.ts'
import { moneyIn, pageOf, pageQuery, pageShape } from '../shapes/common.ts'
import { journalId } from '../shapes/journals.ts'
import { type Route, route } from './route.ts'

const tag = 'Accounts'
const amountMax = 10n ** 15n - 1n

const funding = (
  services: Pick<Services, 'db' | 'chart' | 'now'>,
  kind: FundingRequest['kind'],
  name: string,
  summary: string,
): Route =>
  route({
    method: 'post',
    path: `/v1/accounts/:id/${kind}s`,
    name,
    tag,
    summary,
    access: 'funding',
    body: moneyIn(sendCurrencies),
    idempotency: 'required',
    status: 201,
    answer: fundingShape,
    async handle({ caller, id, body: amount, idempotency, replayed }) {
      if (amount.amount === 0n) throw fieldProblem('amount_too_small', 'amount', 'Give an amount above zero.')
      if (amount.amount > amountMax) {
        throw fieldProblem(
          'amount_too_large',
          'amount',
          `Give at most ${formatAmount(money(amountMax, amount.currency))}.`,
        )
      }
      const account = await visibleAccount(services, caller, id)
      const booked = await fund(services, { kind, account, amount, actor: caller, idempotency: idempotency() })
      replayed(booked.replayed)
      return {
        id: booked.id,
        account_id: account.id,
        amount: formatAmount(amount),
        currency: account.currency,
        journal_id: journalId(booked.journal),
        created_by: booked.createdBy,
        created_at: booked.createdAt.toISOString(),
      }
    },
  })

export const fundingRoutes = (services: Pick<Services, 'db' | 'chart' | 'now'>): Route[] => [
  funding(services, 'deposit', 'createDeposit', 'Book money that has reached your bank for this sender'),
  funding(services, 'withdrawal', 'createWithdrawal', 'Book money that you pay back to this sender'),
  route({
    method: 'get',
    path: '/v1/accounts/:id/statement',
    name: 'getStatement',
    tag,
    summary: 'List an account’s postings, newest first',
    access: ['account', 'funding'],
    query: z.strictObject(pageQuery),
    answer: pageShape(statementLineShape),
    async handle({ caller, id, query }) {
      const { number, currency } = await visibleAccount(services, caller, id)
      return pageOf(
        query,
        async (page) => {
          const lines = await statement(services.db, number, page)
          const ids = await idsOfSequences(
            services.db,
            lines.flatMap((line) => line.subject ?? []),
          )
          return lines.map((line) => ({ ...line, transferId: ids.get(line.subject ?? -1) ?? null }))
        },
        (line) => line.journal,
        (line) => ({
          journal_id: journalId(line.journal),
          kind: line.kind,
          transfer_id: line.transferId,
          direction: line.amount > 0n ? ('debit' as const) : ('credit' as const),
          amount: moneyJson(money(line.amount > 0n ? line.amount : -line.amount, currency)),
          balance: moneyJson(money(-line.balanceAfter, currency)),
          posted_at: line.postedAt.toISOString(),
        }),
      )
    },
  }),
]
