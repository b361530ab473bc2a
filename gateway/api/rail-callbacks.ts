import { Hono } from 'hono'
import { LRUCache } from 'lru-cache'
import { type Rail, railNames } from '../../rails/index.ts'
import type { Gateway } from '../gateway.ts'
import { notFound, Problem } from '../problem.ts'
import { transferIdOfKey } from '../saga/ask-rail.ts'
import { commit } from '../saga/commit.ts'
import { amend } from '../saga/transition.ts'
import { lockTransfers, sequencesOfIds } from '../transfers/store.ts'
import { atOnce } from '../transfers/transfer.ts'
import { readJson } from './read-request.ts'

/** A provider's callback is unsigned, so nothing in it is believed: it only makes the saga ask the rail sooner. */
export function railCallbacks(gateway: Gateway): Hono {
  const promptedJustNow = new LRUCache<string, true>({ max: 10_000, ttl: 1_000 })

  return new Hono().post('/rails/:rail/callback', async (context) => {
    const name = railNames.find((each) => each === context.req.param('rail'))
    const rail = name && gateway.settings.corridors[name]?.rail
    if (!rail) throw notFound('rail')

    const ids = keysIn(await readJson(context), rail)
      .flatMap((key) => transferIdOfKey(key) ?? [])
      .filter((id) => !promptedJustNow.has(id))
    for (const id of ids) promptedJustNow.set(id, true)
    const sequences = ids.length > 0 ? await sequencesOfIds(gateway.db, ids) : []
    if (sequences.length > 0) {
      await commit(gateway, async ({ tx, now, save }) => {
        const waiting = (await lockTransfers(tx, sequences)).filter(
          ({ rail, progress: { step, dueAt, remarks } }) =>
            rail === name && step === 'payout' && dueAt && !remarks.verdict,
        )
        await save(waiting.map((transfer) => amend(transfer, { dueAt: atOnce }, now)))
      })
    }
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
