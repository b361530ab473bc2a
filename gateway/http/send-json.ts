import type { HttpBindings } from '@hono/node-server'
import type { Context } from 'hono'
import { Problem } from '../platform/problem.ts'

/** A connection's own buffers take an answer of this length, whether or not its client reads. */
const smallLengthMax = 64 * 1024
const untakenMiBMax = 64
const headers = { 'content-type': 'application/json' }

const untakenBytes = new Map<string, number>()

function count(holder: string, bytes: number): void {
  const total = (untakenBytes.get(holder) ?? 0) + bytes
  if (total === 0) untakenBytes.delete(holder)
  else untakenBytes.set(holder, total)
}

/** Answers a read. A large answer stays in memory until its client takes it, so it counts against `holder` until then. */
export function sendJson(context: Context, holder: string, value: unknown): Response {
  const text = JSON.stringify(value)
  if (text.length <= smallLengthMax) return context.body(text, 200, headers)
  if ((untakenBytes.get(holder) ?? 0) >= untakenMiBMax * 2 ** 20) {
    throw new Problem('rate_limited', `This key has ${untakenMiBMax} MiB of answers still to receive. Read them first.`)
  }

  const bytes = Buffer.from(text)
  const { incoming, outgoing }: HttpBindings = context.env
  const { socket } = incoming
  let held = bytes.length
  function release(): void {
    socket.off('close', release)
    count(holder, -held)
    held = 0
  }
  if (!socket.destroyed) {
    count(holder, held)
    outgoing.once('close', release)
    // An answer that is queued behind another on its connection is not told when that closes.
    socket.once('close', release)
  }
  return context.body(bytes, 200, headers)
}
