import type { Context } from 'hono'
import { z } from 'zod'
import type { Services } from '../../operations/services.ts'
import { accountNamePages, journalPages, lastJournalId } from '../../records/journals.ts'
import { csv } from './csv.ts'
import { download } from './download.ts'
import { hledger } from './hledger.ts'

const formats = {
  csv: { write: csv, mediaType: 'text/csv', extension: 'csv' },
  hledger: { write: hledger, mediaType: 'text/plain', extension: 'journal' },
}

export const exportQuery = z.strictObject({ format: z.enum(['csv', 'hledger']).default('csv') })

export const exportMediaTypes = Object.values(formats).map((format) => format.mediaType)

export async function exportLedger(
  services: Pick<Services, 'db' | 'log' | 'now'>,
  context: Context,
  query: z.output<typeof exportQuery>,
): Promise<Response> {
  const { db } = services
  const { write, ...format } = formats[query.format]
  const chunks = write(journalPages(db, await lastJournalId(db)), accountNamePages(db))
  return download(services, context, { name: 'causeway', ...format }, chunks)
}
