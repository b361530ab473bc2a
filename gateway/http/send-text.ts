import type { Context } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import type { Admission } from './limiter.ts'
import { smallBytesMax } from './read-body.ts'

/** A large answer is sent as bytes, which wait for the client outside the heap, and counts against its caller. */
export function sendText(
  context: Context,
  text: string,
  status: ContentfulStatusCode,
  headers: Record<string, string>,
): Response {
  const admission: Admission | undefined = context.get('admission')
  if (!admission || text.length <= smallBytesMax) return context.body(text, status, headers)
  const bytes = Buffer.from(text)
  admission.holdAnswer(bytes.length)
  return context.body(bytes, status, headers)
}
