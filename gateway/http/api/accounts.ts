import { z } from '@hono/zod-openapi'
import type { Money } from '../../../ledger/index.ts'
import { createAccount, freezeAccount, updateAccount, type WithDetails } from '../../operations/accounts.ts'
import type { Caller } from '../../operations/callers.ts'
import type { Services } from '../../operations/services.ts'
import { fieldProblem } from '../../platform/problem.ts'
import {
  type Account,
  type AccountChange,
  type AccountWithBalance,
  listAccounts,
  withBalances,
} from '../../records/accounts.ts'
import { authorize, visibleAccount } from '../access.ts'
import { detailsFor } from '../documents.ts'
import { rolesTo, rolesToChangeAccount } from '../permissions.ts'
import { type AccountJson, accountChangeBody, accountJson, accountSchema, newAccountBody } from '../schemas/accounts.ts'
import { pageOf, pageQuery, pageSchema, reasonBody, text } from '../schemas/common.ts'
import { detailsChangeOf, masked } from '../schemas/details.ts'
import { route } from './route.ts'

const tag = 'Accounts'

async function show(services: Pick<Services, 'db' | 'keyring'>, caller: Caller, id: string): Promise<AccountJson> {
  const [account] = (await withBalances(services.db, [await visibleAccount(services, caller, id)])) as [
    AccountWithBalance,
  ]
  return accountJson(account, detailsFor(services, caller, account))
}

export function changeOf(
  body: z.output<typeof accountChangeBody>,
  { currency, country }: Pick<Account, 'currency' | 'country'>,
  caller: Caller,
): WithDetails<AccountChange> {
  const { limits, reason: _reason, ...details } = body
  if (limits) authorize(caller, { access: rolesTo.setLimits, method: 'patch' })
  if (Object.keys(details).length > 0) authorize(caller, { access: rolesTo.changeDetails, method: 'patch' })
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
    details: detailsChangeOf(body, body.country ?? country),
    externalId: body.external_id,
    metadata: body.metadata,
    perTransferMax: limit('per_transfer', body.limits?.per_transfer),
    perDayMax: limit('per_day', body.limits?.per_day),
  }
}

function withMaskedDocument(json: unknown): unknown {
  const body = json as z.input<typeof newAccountBody>
  return body.document ? { ...body, document: { ...body.document, number: masked(body.document.number) } } : body
}

const freezing = (
  services: Pick<Services, 'db' | 'jobs' | 'keyring' | 'now'>,
  action: 'freeze' | 'unfreeze',
  summary: string,
) =>
  route({
    method: 'post',
    path: `/v1/accounts/:id/${action}`,
    name: `${action}Account`,
    tag,
    summary,
    access: rolesTo.freeze,
    body: reasonBody,
    answer: accountSchema,
    async handle({ caller, id, body }) {
      const change = { frozen: action === 'freeze', actor: caller, reason: body.reason }
      await freezeAccount(services, await visibleAccount(services, caller, id), change)
      return show(services, caller, id)
    },
  })

export const accountRoutes = (services: Pick<Services, 'cursorKey' | 'db' | 'jobs' | 'keyring' | 'now'>) => [
  route({
    method: 'post',
    path: '/v1/accounts',
    name: 'createAccount',
    tag,
    summary: 'Open an account for a sender',
    access: rolesTo.openAccount,
    body: newAccountBody,
    withoutSecrets: withMaskedDocument,
    idempotency: 'optional',
    status: 201,
    answer: accountSchema,
    async handle({ caller, body, idempotency, replayed }) {
      const { name, country, currency } = body
      const account = { ...changeOf(body, body, caller), name, country, currency }
      const created = await createAccount(services, account, caller, idempotency)
      replayed(created.replayed)
      return show(services, caller, created.id)
    },
  }),
  route({
    method: 'get',
    path: '/v1/accounts',
    name: 'listAccounts',
    tag,
    summary: 'List accounts, newest first',
    access: ['account', 'funding'],
    query: z.strictObject({ external_id: text(255).optional(), ...pageQuery }),
    answer: pageSchema(accountSchema),
    handle: ({ caller, query }) =>
      pageOf(
        query,
        async (page) =>
          withBalances(
            services.db,
            await listAccounts(services.db, { id: caller.boundTo?.id, externalId: query.external_id }, page),
          ),
        (account) => account.number,
        (account) => accountJson(account, detailsFor(services, caller, account)),
      ),
  }),
  route({
    method: 'get',
    path: '/v1/accounts/:id',
    name: 'getAccount',
    tag,
    summary: 'Read an account and its balance',
    access: ['account', 'funding'],
    answer: accountSchema,
    handle: ({ caller, id }) => show(services, caller, id),
  }),
  route({
    method: 'patch',
    path: '/v1/accounts/:id',
    name: 'updateAccount',
    tag,
    summary: 'Change an account’s details or limits',
    description:
      'Fields that are left out stay as they are, and `null` clears one. The currency cannot change. ' +
      '`limits` are for compliance to set, and the rest is for a client.',
    access: rolesToChangeAccount,
    body: accountChangeBody,
    answer: accountSchema,
    async handle({ caller, id, body }) {
      const account = await visibleAccount(services, caller, id)
      await updateAccount(services, account, changeOf(body, account, caller), caller, body.reason)
      return show(services, caller, id)
    },
  }),
  freezing(services, 'freeze', 'Freeze an account, so that it takes no postings and its payouts wait'),
  freezing(services, 'unfreeze', 'Unfreeze an account'),
]
