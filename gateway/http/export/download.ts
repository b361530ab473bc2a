import type { ServerResponse } from 'node:http'
import type { Context } from 'hono'
import type { Services } from '../../operations/services.ts'
import type { Admission } from '../limiter.ts'

/** About what a download holds while it waits for its client: a page of rows, and their text. */
const bytesHeld = 2 * 1024 * 1024

/** Streams a file that is named for today, reading the next chunk only when the client has taken the last. */
export function download(
  { log, now }: Pick<Services, 'log' | 'now'>,
  context: Context,
  { name, mediaType, extension }: { name: string; mediaType: string; extension: string },
  chunks: AsyncGenerator<string>,
): Response {
  const outgoing: ServerResponse = context.env.outgoing
  const admission: Admission = context.get('admission')
  admission.holdAnswer(bytesHeld)

  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    // Each chunk is queued as a large request, so a caller's twenty downloads cost everyone else what one does.
    const next = await admission
      .queue(() => chunks.next(), true)
      .catch((error: unknown) => {
        log.error({ error }, 'an export failed midway')
        // The 200 has gone out, so only a cut connection can tell the client that the file is short.
        outgoing.destroy()
      })
    if (!next || next.done) controller.close()
    else controller.enqueue(Buffer.from(next.value))
  }

  return context.body(new ReadableStream({ pull }, { highWaterMark: 0 }), 200, {
    'content-type': `${mediaType}; charset=utf-8`,
    'content-disposition': `attachment; filename="${name}-${now().toISOString().slice(0, 10)}.${extension}"`,
    'transfer-encoding': 'chunked',
    'x-content-type-options': 'nosniff',
  })
}
