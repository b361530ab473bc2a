import type { IncomingMessage } from 'node:http'
import type { Context } from 'hono'
import { Problem } from '../platform/problem.ts'

/** Most routes take no larger a body. A connection's own buffers take an answer of this size, read or not. */
export const smallBytesMax = 64 * 1024

/**
 * `onSize` is told each size that the body is known to reach, and may throw to refuse it. Hono's `bodyLimit` cannot
 * do that for a body of no stated length.
 */
export async function readBody(
  context: Context,
  bytesMax = smallBytesMax,
  onSize?: (bytes: number) => void,
): Promise<Buffer> {
  const incoming: IncomingMessage = context.env.incoming
  function check(bytes: number): void {
    if (bytes > bytesMax)
      throw new Problem('body_too_large', `The body is over this route’s limit of ${bytesMax} bytes. Send less.`)
    onSize?.(bytes)
  }

  check(Number(incoming.headers['content-length'] ?? 0))
  const chunks: Buffer[] = []
  let size = 0
  try {
    // The connection must outlive a refusal, to carry it to the client.
    for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
      size += chunk.length
      check(size)
      chunks.push(chunk)
    }
  } catch (error) {
    throw error instanceof Problem ? error : new Problem('malformed_json', 'The body was cut off. Send it again.')
  }
  return Buffer.concat(chunks)
}
