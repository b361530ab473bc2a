import { z } from '@hono/zod-openapi'
import { type MoneyJson, money, moneyJson, statementBalances } from '../../../ledger/index.ts'
import { type FundingKind, fund, reverseFunding } from '../../operations/bank/funding.ts'
import type { Services } from '../../operations/services.ts'
import { listFundings } from '../../records/bank/fundings.ts'
import { readStatementLines } from '../../records/journals.ts'
import { visibleAccount } from '../access.ts'
import { exportStatement } from '../export/statement.ts'
import { rolesTo } from '../permissions.ts'
import { fundingJson, fundingSchema, newFundingBody, statementLineSchema } from '../schemas/accounts.ts'
import { moneySchema, pageOf, pageQuery, pageSchema, reasonBody, spanFields, spanOf } from '../schemas/common.ts'
import { journalId } from '../schemas/journals.ts'
import { route } from './route.ts'

const tag = 'Accounts'

const funding = (
  services: Pick<Services, 'db' | 'chart' | 'now' | 'pool'>,
  kind: FundingKind,
  name: Capitalize<FundingKind>,
  summary: string,
) => [
  route({
    method: 'post',
    path: `/v1/accounts/:id/${kind}s`,
    name: `create${name}`,
    tag,
    summary,
    access: rolesTo.fund,
    body: newFundingBody,
    idempotency: 'required',
    status: 201,
    answer: fundingSchema,
    async handle({ caller, id, body, idempotency, replayed }) {
      const account = await visibleAccount(services, caller, id)
      const booked = await fund(services, {
        kind,
        account,
        ...body,
        source: 'api',
        actor: caller,
        idempotency,
      })
      replayed(booked.replayed)
      return fundingJson(booked)
    },
  }),
  route({
    method: 'get',
    path: `/v1/accounts/:id/${kind}s`,
    name: `list${name}s`,
    tag,
    summary: `List an account’s ${kind}s, newest first`,
    access: ['account', 'funding'],
    query: z.strictObject(pageQuery),
    answer: pageSchema(fundingSchema),
    async handle({ caller, id, query }) {
      const { number: account } = await visibleAccount(services, caller, id)
      return pageOf(
        query,
        (page) => listFundings(services.db, { account, kind }, page),
        ({ journal }) => journal,
        fundingJson,
      )
    },
  }),
  route({
    method: 'post',
    path: `/v1/${kind}s/:id/reverse`,
    name: `reverse${name}`,
    tag,
    summary: `Undo a ${kind} that was booked in error`,
    description: 'It cannot overdraw the account. Its bank entry, if it has one, is unmatched again.',
    access: rolesTo.reverseFunding,
    body: reasonBody,
    answer: fundingSchema,
    handle: async ({ caller, id, body }) =>
      fundingJson(await reverseFunding(services, { kind, id, ...body, actor: caller })),
  }),
]

export const fundingRoutes = (services: Pick<Services, 'db' | 'chart' | 'log' | 'now' | 'pool'>) => [
  ...funding(services, 'deposit', 'Deposit', 'Book money that has reached your bank for this sender'),
  ...funding(services, 'withdrawal', 'Withdrawal', 'Book money that you pay back to this sender'),
  route({
    method: 'get',
    path: '/v1/accounts/:id/statement',
    name: 'getStatement',
    tag,
    summary: 'List an account’s postings, newest first',
    access: ['account', 'funding'],
    query: z.strictObject({ ...spanFields, ...pageQuery }),
    answer: z.object({
      data: z.array(statementLineSchema),
      next_cursor: z.string().nullable(),
      opening_balance: moneySchema,
      closing_balance: moneySchema,
    }),
    async handle({ caller, id, query }) {
      const { number, currency } = await visibleAccount(services, caller, id)
      const span = spanOf(query)
      const { opening, closing } = await statementBalances(services.db, number, span)
      const lines = await pageOf(
        query,
        (page) => readStatementLines(services.db, number, { ...span, ...page }),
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
      const shown = (balance: bigint): MoneyJson => moneyJson(money(-balance, currency))
      return { ...lines, opening_balance: shown(opening), closing_balance: shown(closing) }
    },
  }),
  route({
    method: 'get',
    path: '/v1/accounts/:id/statement.csv',
    name: 'exportStatement',
    tag,
    summary: 'Download an account’s postings as CSV, between its closing and opening balances',
    access: ['account', 'funding'],
    query: z.strictObject(spanFields),
    answer: z.string(),
    mediaTypes: ['text/csv'],
    async handle({ caller, id, query, context }) {
      const { number: account, currency } = await visibleAccount(services, caller, id)
      return exportStatement(services, context, { account, currency, normalSide: 'credit' }, spanOf(query))
    },
  }),
]
