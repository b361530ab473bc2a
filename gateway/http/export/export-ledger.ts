import type { ServerResponse } from 'node:http'
import type { Context } from 'hono'
import { z } from 'zod'
import type { Services } from '../../operations/services.ts'
import { accountNamePages, journalPages, lastJournalId } from '../../records/journals.ts'
import { csv } from './csv.ts'
import { hledger } from './hledger.ts'

const formats = {
  csv: { write: csv, mediaType: 'text/csv', extension: 'csv' },
  hledger: { write: hledger, mediaType: 'text/plain', extension: 'journal' },
}

export const exportQuery = z.strictObject({ format: z.enum(['csv', 'hledger']).default('csv') })

export const exportMediaTypes = Object.values(formats).map((format) => format.mediaType)

/** Streams every journal, reading the next page only when the client has taken the last. */
export async function exportLedger(
  { db, log, now }: Pick<Services, 'db' | 'log' | 'now'>,
  context: Context,
  query: z.output<typeof exportQuery>,
): Promise<Response> {
  const { write, mediaType, extension } = formats[query.format]
  const chunks = write(journalPages(db, await lastJournalId(db)), accountNamePages(db))
  const outgoing: ServerResponse = context.env.outgoing

  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const next = await chunks.next().catch((error: unknown) => {
      log.error({ error }, 'an export failed midway')
      // The 200 has gone out, so only a cut connection can tell the client that the file is short.
      outgoing.destroy()
    })
    if (!next || next.done) controller.close()
    else controller.enqueue(Buffer.from(next.value))
  }

  return context.body(new ReadableStream({ pull }, { highWaterMark: 0 }), 200, {
    'content-type': `${mediaType}; charset=utf-8`,
    'content-disposition': `attachment; filename="causeway-${now().toISOString().slice(0, 10)}.${extension}"`,
    'transfer-encoding': 'chunked',
    'x-content-type-options': 'nosniff',
  })
}
