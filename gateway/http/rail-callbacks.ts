import { hash, timingSafeEqual } from 'node:crypto'
import { type Context, Hono } from 'hono'
import { LRUCache } from 'lru-cache'
import type { RailCallback, RailNotification } from '../../rails/index.ts'
import type { Services } from '../operations/services.ts'
import { notFound, Problem } from '../platform/problem.ts'
import { transferIdOfKey } from '../records/transfers/payout.ts'
import { type NotificationServices, takeNotification } from '../saga/notifications.ts'
import type { Provider } from '../saga/providers.ts'
import { readBody } from './read-body.ts'

/**
 * Anyone can post to a rail's open path, and only a provider knows its secret one. Either way the gateway believes
 * only what the adapter says that it has verified. Anything else only makes the saga ask the provider sooner.
 */
export function railCallbacks(services: NotificationServices & Pick<Services, 'providers'>): Hono {
  const promptedJustNow = new LRUCache<string, true>({ max: 10_000, ttl: 1_000 })

  async function receive(context: Context): Promise<Response> {
    const { rail, secret } = context.req.param()
    const named = services.providers.all.filter(
      (provider) => provider.rail === rail && (secret === undefined || hasSecret(provider, secret)),
    )
    if (named.length === 0) throw notFound('rail')

    const { pathname, search } = new URL(context.req.url)
    const request: RailCallback = {
      method: context.req.method,
      url: services.settings.publicUrl + pathname + search,
      headers: context.req.header(),
      body: await readBody(context),
      isOnSecretPath: secret !== undefined,
    }
    // The open path does not say which of a rail's providers is calling, so every adapter tries to read it.
    const readings = await Promise.allSettled(named.map((provider) => read(provider, request)))
    if (readings.every(({ status }) => status === 'rejected')) {
      throw new Problem(
        'invalid_request',
        'The rail’s adapter cannot read this callback. Send the provider’s own body.',
      )
    }
    for (const [index, reading] of readings.entries()) {
      if (reading.status === 'rejected') continue
      const provider = named[index] as Provider
      const keys = (reading.value.keys ?? []).filter(
        (key) => transferIdOfKey(key) && !promptedJustNow.has(`${provider.name} ${key}`),
      )
      for (const key of keys) promptedJustNow.set(`${provider.name} ${key}`, true)
      await takeNotification(services, provider, { ...reading.value, keys })
    }
    return context.json({ received: true })
  }

  return new Hono().on(['POST', 'PUT'], ['/rails/:rail/callback', '/rails/:rail/callback/:secret/*'], receive)
}

function hasSecret({ callbackSecret }: Provider, given: string): boolean {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer')
  return timingSafeEqual(digest(callbackSecret), digest(given))
}

/** This bypasses the provider's rate limit, because a stranger's posts could otherwise use that limit up. */
async function read({ adapter, options, timeoutMs }: Provider, request: RailCallback): Promise<RailNotification> {
  return (await adapter.callback?.(request, { ...options, signal: AbortSignal.timeout(timeoutMs) })) ?? {}
}
