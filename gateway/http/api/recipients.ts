import type { z } from '@hono/zod-openapi'
import type { Caller } from '../../operations/callers.ts'
import { type ImportOptions, importRecipients } from '../../operations/import-recipients.ts'
import {
  changeRecipient,
  deleteRecipient,
  type RecipientServices,
  saveRecipient,
} from '../../operations/saved-recipients.ts'
import type { Services } from '../../operations/services.ts'
import { fileBytesMax } from '../../payroll/table.ts'
import { fieldsProblem, withoutPlain } from '../../platform/problem.ts'
import { findRecipient, listRecipients, type RecipientRecord } from '../../records/recipients.ts'
import { senderFor, visible } from '../access.ts'
import { rolesTo } from '../permissions.ts'
import { pageOf, pageSchema } from '../schemas/common.ts'
import { fileOptionsOf } from '../schemas/drafts.ts'
import {
  newRecipientBody,
  recipientChangeBody,
  recipientImportQuery,
  recipientImportSchema,
  recipientListQuery,
  type SavedRecipientJson,
  savedRecipientJson,
  savedRecipientSchema,
} from '../schemas/saved-recipients.ts'
import { payrollMediaTypes } from './drafts.ts'
import { route } from './route.ts'
import { accountFilter } from './transfers.ts'

const tag = 'Recipients'

export const importOptionsOf = (query: z.output<typeof recipientImportQuery>): ImportOptions => ({
  ...fileOptionsOf(query),
  acceptChanges: query.accept_changes === 'true',
})

export function recipientRoutes(services: RecipientServices & Pick<Services, 'pool' | 'senders'>) {
  const found = async (caller: Caller, id: string): Promise<RecipientRecord> =>
    visible(caller, 'recipient', await findRecipient(services.db, id), (saved) => saved.account)
  const show = async (caller: Caller, id: string): Promise<SavedRecipientJson> =>
    savedRecipientJson(await found(caller, id))
  const changing = { tag, access: rolesTo.saveRecipients, answer: savedRecipientSchema } as const

  return [
    route({
      ...changing,
      method: 'post',
      path: '/v1/recipients',
      name: 'createRecipient',
      summary: 'Save a recipient, to pay by `recipient_id`',
      description: 'The provider is asked who holds the account, where it can say, and the answer is kept.',
      body: newRecipientBody,
      idempotency: 'optional',
      status: 201,
      unqueued: true,
      async handle({ caller, body: { account_id: accountId, ...request }, idempotency, replayed }) {
        const sender = await senderFor(services, caller, accountId)
        const created = await saveRecipient(services, sender, request, caller, idempotency)
        replayed(created.replayed)
        return show(caller, created.id)
      },
    }),
    route({
      method: 'post',
      path: '/v1/recipients/import',
      name: 'importRecipients',
      tag,
      summary: 'Save the recipients in a payroll file, all or none',
      description: 'The file needs no amounts. It is safe to repeat. 422 `import_refused` names every faulty line.',
      access: rolesTo.saveRecipients,
      upload: payrollMediaTypes,
      bodyBytesMax: fileBytesMax,
      query: recipientImportQuery,
      answer: recipientImportSchema,
      large: true,
      async handle({ caller, upload, query }) {
        const sender = await senderFor(services, caller, query.account_id)
        const { errors, warnings, ...counts } = await importRecipients(
          services,
          upload.bytes,
          importOptionsOf(query),
          sender,
          caller,
        )
        if (errors.length === 0) return { ...counts, warnings: warnings.map(withoutPlain) }
        throw fieldsProblem(
          'import_refused',
          errors.map(({ line, field, detail }) => ({ field: field ?? '', message: `Line ${line ?? 1}: ${detail}` })),
        )
      },
    }),
    route({
      method: 'get',
      path: '/v1/recipients',
      name: 'listRecipients',
      tag,
      summary: 'List saved recipients, newest first',
      access: 'account',
      query: recipientListQuery,
      answer: pageSchema(savedRecipientSchema),
      async handle({ caller, query }) {
        const scope = await accountFilter(services, caller, query.account_id)
        if (!scope) return { data: [], next_cursor: null }
        const filter = { ...scope, externalId: query.external_id, name: query.name }
        return pageOf(
          query,
          (page) => listRecipients(services.db, filter, page),
          (saved) => saved.number,
          savedRecipientJson,
        )
      },
    }),
    route({
      method: 'get',
      path: '/v1/recipients/:id',
      name: 'getRecipient',
      tag,
      summary: 'Read a saved recipient, with the changes to its account',
      description: '`GET /v1/transfers?recipient_id=` lists what it has been sent.',
      access: 'account',
      answer: savedRecipientSchema,
      handle: ({ caller, id }) => show(caller, id),
    }),
    route({
      ...changing,
      method: 'patch',
      path: '/v1/recipients/:id',
      name: 'updateRecipient',
      summary: 'Change a saved recipient',
      description:
        'Fields that are left out stay as they are. Transfers that were accepted keep the account that they had.',
      body: recipientChangeBody,
      unqueued: true,
      async handle({ caller, id, body }) {
        await changeRecipient(services, await found(caller, id), body, caller)
        return show(caller, id)
      },
    }),
    route({
      ...changing,
      method: 'post',
      path: '/v1/recipients/:id/name-check',
      name: 'checkRecipientName',
      summary: 'Ask the provider again who holds a saved recipient’s account',
      unqueued: true,
      async handle({ caller, id }) {
        await changeRecipient(services, await found(caller, id), {}, caller, { checksName: true })
        return show(caller, id)
      },
    }),
    route({
      ...changing,
      method: 'delete',
      path: '/v1/recipients/:id',
      name: 'deleteRecipient',
      summary: 'Delete a saved recipient',
      description: 'It can no longer be paid by id, and is kept as a record until it is erased. It is safe to repeat.',
      async handle({ caller, id }) {
        await deleteRecipient(services, await found(caller, id), caller)
        return show(caller, id)
      },
    }),
  ]
}
