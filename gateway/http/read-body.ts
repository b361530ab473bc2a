import type { IncomingMessage } from 'node:http'
import type { Context } from 'hono'
import { fairShare } from '../platform/fair-share.ts'
import { giveWay, holdBack } from '../platform/give-way.ts'
import { oneByOne } from '../platform/one-by-one.ts'
import { Problem } from '../platform/problem.ts'
import { mebibyte, Tally } from './tally.ts'

/** A body of up to this size never waits, and is never refused for what other callers have sent. */
export const bodyBytesMaxDefault = 64 * 1024

/** Bodies are held outside the heap from their first byte to their answer. */
const heldBytesMax = 192 * mebibyte
const heldBytesMaxEach = 64 * mebibyte

/** A body takes some ten times its size in the heap while it is worked on. */
const workedBytesMax = 16 * mebibyte
/** Over half, so that two of the largest never run together, and no more, so that smaller ones can run beside one. */
const weightMax = 9 * mebibyte
/** They share one thread, so more than a few at once would only hold more memory. A small file may also unpack. */
const weightMin = 4 * mebibyte

// These belong to the process, as its memory does.
const held = new Tally()
const inTurn = fairShare(workedBytesMax)
/** A small file can take half a minute to read, so a caller's go one by one, and leave room for everyone else's bodies. */
const afterOwnFiles = oneByOne()

export interface BodyLimits {
  holder: string
  bytesMax: number
  isFile?: boolean
  /** A quick check of every body, so that one past a limit is refused without waiting for its turn. */
  vet?(bytes: Buffer): void
}

/**
 * Receives the body, and runs `use` when there is room to work on it. It waits for room only once it has all arrived,
 * so a slow sender keeps nobody waiting.
 */
export async function withBody<Value>(
  context: Context,
  { holder, bytesMax, isFile, vet }: BodyLimits,
  use: (bytes: Buffer) => Promise<Value>,
): Promise<Value> {
  let mine = 0
  function holdUpTo(bytes: number): void {
    const more = bytes - mine
    if (more <= 0) return
    if (held.of(holder) + more > heldBytesMaxEach) {
      const limit = `${heldBytesMaxEach / mebibyte} MiB`
      throw new Problem('rate_limited', `This key may have ${limit} of requests unanswered. Send fewer at once.`)
    }
    if (bytes > bodyBytesMaxDefault && held.total + more > heldBytesMax) {
      throw new Problem('overloaded', 'Too many large requests are under way. Repeat this one shortly.')
    }
    held.add(holder, more)
    mine = bytes
  }

  try {
    const bytes = await readBytes(context, bytesMax, holdUpTo)
    const isSmall = !isFile && bytes.length <= bodyBytesMaxDefault
    if (!isSmall) await giveWay()
    vet?.(bytes)
    if (isSmall) return await use(bytes)
    const weight = Math.min(Math.max(bytes.length, weightMin), weightMax)
    const work = (): Promise<Value> =>
      inTurn(holder, weight, async () => {
        await holdBack()
        return use(bytes)
      })
    return await (isFile ? afterOwnFiles(holder, work) : work())
  } finally {
    held.add(holder, -mine)
  }
}

/** `admit` is told each size that the body is known to reach, and may throw to refuse it. */
export function readBytes(
  context: Context,
  bytesMax = bodyBytesMaxDefault,
  admit?: (bytes: number) => void,
): Promise<Buffer> {
  const incoming: IncomingMessage = context.env.incoming
  function check(bytes: number): void {
    if (bytes > bytesMax)
      throw new Problem('body_too_large', `The body is over this route’s limit of ${bytesMax} bytes. Send less.`)
    admit?.(bytes)
  }

  return new Promise((resolve, reject) => {
    check(Number(incoming.headers['content-length'] ?? 0))
    const chunks: Buffer[] = []
    let size = 0
    function take(chunk: Buffer): void {
      size += chunk.length
      chunks.push(chunk)
      try {
        check(size)
      } catch (error) {
        stop(error)
      }
    }
    function stop(error?: unknown): void {
      incoming.off('data', take).off('end', stop).off('close', cutOff)
      if (error) reject(error)
      else resolve(Buffer.concat(chunks))
    }
    const cutOff = (): void => stop(new Problem('malformed_json', 'The body was cut off. Send it again.'))
    if (incoming.destroyed) cutOff()
    else incoming.on('data', take).on('end', stop).on('close', cutOff)
  })
}
