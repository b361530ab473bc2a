import { z } from '@hono/zod-openapi'
import type { Money } from '../../../ledger/index.ts'
import type { Caller } from '../../access/callers.ts'
import {
  type AccountChange,
  type AccountWithStanding,
  createAccount,
  freezeAccount,
  listAccounts,
  updateAccount,
  withStandings,
} from '../../accounts/accounts.ts'
import type { Gateway } from '../../gateway.ts'
import { fieldProblem, Problem } from '../../problem.ts'
import { type Route, route } from '../route.ts'
import { type AccountJson, accountChangeBody, accountJson, accountShape, newAccountBody } from '../shapes/account.ts'
import { pageOf, pageQuery, pageShape, reasonBody, text } from '../shapes/common.ts'
import { visibleAccount } from '../visible.ts'

const tag = 'Accounts'

async function show(gateway: Gateway, caller: Caller, id: string): Promise<AccountJson> {
  const [account] = await withStandings(gateway.db, [await visibleAccount(gateway, caller, id)])
  return accountJson(account as AccountWithStanding)
}

function changeOf(body: z.output<typeof accountChangeBody>, currency: string, { role }: Caller): AccountChange {
  if (body.limits && role !== 'operator') throw new Problem('forbidden', 'Only an operator’s key can set limits.')
  function limit(field: string, given: Money | null | undefined): bigint | null | undefined {
    if (!given) return given
    if (given.currency === currency && given.amount < 2n ** 63n) return given.amount
    throw fieldProblem(
      'invalid_request',
      `limits.${field}`,
      `Give an amount of up to 16 digits in the account’s ${currency}.`,
    )
  }
  return {
    name: body.name,
    country: body.country,
    type: body.type,
    birthDate: body.birth_date,
    externalId: body.external_id,
    metadata: body.metadata,
    perTransferMax: limit('per_transfer', body.limits?.per_transfer),
    perDayMax: limit('per_day', body.limits?.per_day),
  }
}

const freezing = (action: 'freeze' | 'unfreeze', summary: string): Route =>
  route({
    method: 'post',
    path: `/v1/accounts/:id/${action}`,
    name: `${action}Account`,
    tag,
    summary,
    access: 'staff',
    body: reasonBody,
    answer: accountShape,
    async handle({ gateway, caller, id, body }) {
      await freezeAccount(gateway, await visibleAccount(gateway, caller, id), action === 'freeze', caller, body.reason)
      return show(gateway, caller, id)
    },
  })

export const accountRoutes: Route[] = [
  route({
    method: 'post',
    path: '/v1/accounts',
    name: 'createAccount',
    tag,
    summary: 'Open an account for a sender',
    access: 'client',
    body: newAccountBody,
    idempotency: 'optional',
    status: 201,
    answer: accountShape,
    async handle({ gateway, caller, body, idempotency, replayed }) {
      const { name, country, currency } = body
      const account = { ...changeOf(body, currency, caller), name, country, currency }
      const created = await createAccount(gateway, account, caller, idempotency())
      replayed(created.replayed)
      return show(gateway, caller, created.id)
    },
  }),
  route({
    method: 'get',
    path: '/v1/accounts',
    name: 'listAccounts',
    tag,
    summary: 'List accounts, newest first',
    access: 'account',
    query: z.strictObject({ external_id: text(255).optional(), ...pageQuery }),
    answer: pageShape(accountShape),
    handle: ({ gateway: { db }, caller, query }) =>
      pageOf(
        query,
        async (page) =>
          withStandings(db, await listAccounts(db, { id: caller.boundTo?.id, externalId: query.external_id }, page)),
        (account) => account.number,
        accountJson,
      ),
  }),
  route({
    method: 'get',
    path: '/v1/accounts/:id',
    name: 'getAccount',
    tag,
    summary: 'Read an account and its balance',
    access: 'account',
    answer: accountShape,
    handle: ({ gateway, caller, id }) => show(gateway, caller, id),
  }),
  route({
    method: 'patch',
    path: '/v1/accounts/:id',
    name: 'updateAccount',
    tag,
    summary: 'Change an account’s details or limits',
    description: 'Fields that are left out stay as they are, and `null` clears one. The currency cannot change.',
    access: 'client',
    body: accountChangeBody,
    answer: accountShape,
    async handle({ gateway, caller, id, body }) {
      const account = await visibleAccount(gateway, caller, id)
      await updateAccount(gateway, account, changeOf(body, account.currency, caller), caller, body.reason)
      return show(gateway, caller, id)
    },
  }),
  freezing('freeze', 'Freeze an account, so that it takes no postings'),
  freezing('unfreeze', 'Unfreeze an account'),
]
