import { Hono } from 'hono'
import { LRUCache } from 'lru-cache'
import { type Rail, railNames } from '../../rails/index.ts'
import { notFound, Problem } from '../platform/problem.ts'
import { transferIdOfKey } from '../records/transfers/payout.ts'
import { promptPayouts } from '../saga/callbacks.ts'
import type { CommitServices } from '../saga/commit.ts'
import { readBytes } from './read-body.ts'
import { parseJson } from './read-request.ts'

/** A provider's callback is unsigned, so nothing in it is believed: it only makes the saga ask the rail sooner. */
export function railCallbacks(services: CommitServices): Hono {
  const promptedJustNow = new LRUCache<string, true>({ max: 10_000, ttl: 1_000 })

  return new Hono().post('/rails/:rail/callback', async (context) => {
    const name = railNames.find((each) => each === context.req.param('rail'))
    const rail = name && services.settings.corridors[name]?.rail
    if (!name || !rail) throw notFound('rail')

    const ids = keysIn(parseJson(await readBytes(context), Number.POSITIVE_INFINITY), rail)
      .flatMap((key) => transferIdOfKey(key) ?? [])
      .filter((id) => !promptedJustNow.has(id))
    for (const id of ids) promptedJustNow.set(id, true)
    if (ids.length > 0) await promptPayouts(services, name, ids)
    return context.json({ received: true })
  })
}

function keysIn(body: unknown, rail: Rail): string[] {
  try {
    return rail.callbackKeys?.(body) ?? []
  } catch {
    throw new Problem('invalid_request', 'The rail’s adapter cannot read this callback. Send the provider’s own body.')
  }
}
