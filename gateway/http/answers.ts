// An answer stays in memory until its client takes it, so a large one counts against its caller until then.
import type { HttpBindings } from '@hono/node-server'
import type { Context } from 'hono'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { holderOf } from '../operations/callers.ts'
import { giveWay } from '../platform/give-way.ts'
import { Problem } from '../platform/problem.ts'
import { mebibyte, Tally } from './tally.ts'
import { lightRowsMax } from './turns.ts'

/** A connection's own buffers take an answer of this length, whether or not its client reads. */
const smallLengthMax = 64 * 1024
const untakenBytesMax = 192 * mebibyte
const untakenBytesMaxEach = 64 * mebibyte
const stalledMaxMs = 5 * 60_000

// It belongs to the process, as its memory does.
const untaken = new Tally()

export function requireAnswersTaken(context: Context): void {
  if (untaken.of(holderOf(context.get('caller'))) < untakenBytesMaxEach) return
  const limit = `${untakenBytesMaxEach / mebibyte} MiB`
  throw new Problem('rate_limited', `This key has ${limit} of answers still to receive. Read them first.`)
}

/** Refuses a read for which there is no room. Anything else has had its effect by now, and is only counted. */
export function holdUntilTaken(context: Context, bytes: number): void {
  if (context.req.method === 'GET') {
    requireAnswersTaken(context)
    if (untaken.total >= untakenBytesMax)
      throw new Problem('overloaded', 'Too many large answers are under way. Repeat this request shortly.')
  }
  const { incoming, outgoing }: HttpBindings = context.env
  const { socket } = incoming
  if (socket.destroyed) return
  const holder = holderOf(context.get('caller'))
  let isHeld = true
  // A connection that drops closes both at once.
  function release(): void {
    socket.off('close', release)
    if (isHeld) untaken.add(holder, -bytes)
    isHeld = false
  }
  untaken.add(holder, bytes)
  outgoing.on('close', release).setTimeout(stalledMaxMs, () => socket.destroy())
  // An answer that is queued behind another on its connection is not told when that closes.
  socket.on('close', release)
}

export function sendText(
  context: Context,
  text: string,
  status: ContentfulStatusCode,
  headers: Record<string, string>,
): Response {
  return text.length <= smallLengthMax
    ? context.body(text, status, headers)
    : sendBytes(context, Buffer.from(text), status, headers)
}

/** As bytes, an answer waits outside the heap. */
function sendBytes(
  context: Context,
  bytes: Buffer<ArrayBuffer>,
  status: ContentfulStatusCode,
  headers: Record<string, string>,
): Response {
  holdUntilTaken(context, bytes.length)
  return context.body(bytes, status, headers)
}

const asJson = { 'content-type': 'application/json' }

/** A long list is written a row at a time, to let other requests in. */
export async function sendJson(context: Context, answer: object, status: ContentfulStatusCode): Promise<Response> {
  const { data, ...rest } = answer as { data?: unknown }
  if (!Array.isArray(data) || data.length <= lightRowsMax)
    return sendText(context, JSON.stringify(answer), status, asJson)
  const pieces: Buffer[] = []
  for (const row of data) {
    await giveWay()
    pieces.push(Buffer.from(`${pieces.length === 0 ? '{"data":[' : ','}${JSON.stringify(row)}`))
  }
  const end = JSON.stringify({ data: [], ...rest }).slice('{"data":['.length)
  return sendBytes(context, Buffer.concat([...pieces, Buffer.from(end)]), status, asJson)
}
