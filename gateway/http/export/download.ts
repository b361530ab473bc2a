import type { ServerResponse } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Context } from 'hono'
import pLimit from 'p-limit'
import type { Services } from '../../operations/services.ts'
import { giveWay } from '../../platform/give-way.ts'
import { holdUntilTaken } from '../answers.ts'

/** All the downloads of a process make one chunk at a time, so twenty cost other requests what one does. */
const oneChunkAtATime = pLimit(1)
const restMaxMs = 200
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
  holdUntilTaken(context, bytesHeld)

  async function nextChunk(): Promise<IteratorResult<string>> {
    await giveWay()
    const started = performance.now()
    const next = await chunks.next()
    // Downloads that follow one another without a break would leave the thread no idle moment.
    if (oneChunkAtATime.pendingCount > 0) await sleep(Math.min(2 * (performance.now() - started), restMaxMs))
    return next
  }

  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const next = await oneChunkAtATime(nextChunk).catch((error: unknown) => {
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
