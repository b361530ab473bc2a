import { z } from '@hono/zod-openapi'
import { bankFileBytesMax } from '../../../rails/index.ts'
import type { BankServices } from '../../operations/bank/bank-lock.ts'
import { bookEntry, bookProposals } from '../../operations/bank/book.ts'
import { importStatements } from '../../operations/bank/import.ts'
import { unbookEntry, withdrawStatement } from '../../operations/bank/unbook.ts'
import { listEntries } from '../../records/bank/entries.ts'
import { listStatements } from '../../records/bank/statements.ts'
import { rolesTo } from '../permissions.ts'
import * as schemas from '../schemas/bank.ts'
import { pageOf, pageQuery, pageSchema, reasonBody } from '../schemas/common.ts'
import { route } from './route.ts'

const tag = 'Bank'

export const bankRoutes = (services: BankServices) => [
  route({
    method: 'post',
    path: '/v1/bank-statements',
    name: 'importBankStatements',
    tag,
    summary: 'Import a camt.053 file or a zip of them, and match the entries',
    description: 'Up to 32 MiB. It books nothing, and an entry that an earlier statement had counts once.',
    access: rolesTo.bookBank,
    upload: ['application/xml', 'application/zip', '*/*'],
    bodyBytesMax: bankFileBytesMax,
    large: true,
    query: z.strictObject({ dry_run: z.enum(['true', 'false']).optional().describe('`true` stores nothing.') }),
    answer: schemas.importSchema,
    handle: async ({ caller, upload, query }) =>
      schemas.importJson(
        await importStatements(services, upload.bytes, { actor: caller, dryRun: query.dry_run === 'true' }),
      ),
  }),
  route({
    method: 'get',
    path: '/v1/bank-statements',
    name: 'listBankStatements',
    tag,
    summary: 'List the statements that were imported, latest first',
    access: ['staff', 'funding'],
    query: z.strictObject(pageQuery),
    answer: pageSchema(schemas.statementSchema),
    handle: ({ query }) =>
      pageOf(
        query,
        (page) => listStatements(services.db, page),
        ({ number }) => number,
        schemas.statementJson,
      ),
  }),
  route({
    method: 'get',
    path: '/v1/bank-entries',
    name: 'listBankEntries',
    tag,
    summary: 'List the statements’ entries, latest first',
    access: ['staff', 'funding'],
    query: schemas.entryQuery,
    answer: pageSchema(schemas.entrySchema),
    handle: ({ query }) =>
      pageOf(
        query,
        (page) => listEntries(services.db, { ...query, isGuess: query.is_guess }, page),
        ({ number }) => number,
        schemas.entryJson,
      ),
  }),
  route({
    method: 'post',
    path: '/v1/bank-entries/book',
    name: 'bookProposals',
    tag,
    summary: 'Book every proposed entry as a deposit',
    access: rolesTo.bookBank,
    answer: schemas.proposalsSchema,
    handle: ({ caller }) => bookProposals(services, caller),
  }),
  route({
    method: 'post',
    path: '/v1/bank-entries/:id/book',
    name: 'bookBankEntry',
    tag,
    summary: 'Say what an entry is',
    description: 'It takes an entry that is proposed, unmatched, or booked as unidentified. Repeating it is safe.',
    access: rolesTo.bookBank,
    body: schemas.bookingBody,
    answer: schemas.entrySchema,
    handle: async ({ caller, id, body }) => schemas.entryJson(await bookEntry(services, id, body, caller)),
  }),
  route({
    method: 'post',
    path: '/v1/bank-entries/:id/unbook',
    name: 'unbookBankEntry',
    tag,
    summary: 'Put an entry that was booked or matched in error back in the list',
    description: 'What it booked itself is reversed. A posting that it was only matched with stays. Safe to repeat.',
    access: rolesTo.bookBank,
    body: reasonBody,
    answer: schemas.entrySchema,
    handle: async ({ caller, id, body }) =>
      schemas.entryJson(await unbookEntry(services, { id, ...body, actor: caller })),
  }),
  route({
    method: 'post',
    path: '/v1/bank-statements/:id/withdraw',
    name: 'withdrawBankStatement',
    tag,
    summary: 'Take out a statement that was imported in error',
    description: 'Its entries are unbooked and deleted, all or none. Safe to repeat.',
    access: rolesTo.bookBank,
    body: schemas.withdrawalBody,
    answer: schemas.statementSchema,
    handle: async ({ caller, id, body: { reason, with_later: withLater } }) =>
      schemas.statementJson(await withdrawStatement(services, { id, reason, withLater, actor: caller })),
  }),
]
