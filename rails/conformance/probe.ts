import { setTimeout as sleep } from 'node:timers/promises'
import { memoryStore } from '../memory-store.ts'
import type { CallOptions, Payout, Rail, RailAnswer, RailCallback, RailNotification, StatementLine } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import { freshPayout, type PayoutBuilders } from './payouts.ts'

/** Ends a check that this adapter, or its provider's sandbox, gives no way to make. */
export class Skipped extends Error {}

/** The result of a call. The gateway treats `error` as unknown. */
export type RailReply = RailAnswer | { kind: 'error' }

interface ProbeSettings {
  rail: Rail
  rules: RailRules
  builders: PayoutBuilders
  patienceMs: number
  /** What every call is given, besides its signal. */
  options: Required<Omit<CallOptions, 'signal'>>
}

const pollMs = 100
const finalKinds: RailReply['kind'][] = ['paid', 'rejected', 'recalled', 'returned', 'failed', 'conflict']

/** Spaces requests as the adapter asks. */
export function pacer({ requestsPerSecondMax = Number.POSITIVE_INFINITY }: Rail): () => Promise<void> {
  let freeAtMs = 0
  return async () => {
    const waitMs = Math.max(0, freeAtMs - Date.now())
    freeAtMs = Date.now() + waitMs + 1_000 / requestsPerSecondMax
    if (waitMs > 0) await sleep(waitMs)
  }
}

/** The adapter as the checks see it: no call hangs, and waiting for a slow provider is done for them. */
export class Probe {
  readonly rail: Rail
  readonly rules: RailRules
  /** All that the adapter has reported unasked, from callbacks and from polls. */
  readonly notifications: Record<'callback' | 'poll', RailNotification[]> = { callback: [], poll: [] }
  readonly #settings: ProbeSettings
  readonly #lines: StatementLine[] = []
  readonly #receiptsByKey = new Map<string, Set<string>>()
  #cursor: string | null = null

  constructor(settings: ProbeSettings) {
    this.#settings = settings
    this.rail = settings.rail
    this.rules = settings.rules
  }

  /** Another adapter, as a second process on the same database would run it, or on a database of its own. */
  through(rail: Rail, store: 'shared' | 'empty'): Probe {
    const { options } = this.#settings
    return new Probe({
      ...this.#settings,
      rail,
      options: store === 'shared' ? options : { ...options, store: memoryStore() },
    })
  }

  canBuild(kind: keyof PayoutBuilders): boolean {
    return this.#settings.builders[kind] !== undefined
  }

  build(kind: keyof PayoutBuilders): Payout {
    const builder = this.#settings.builders[kind]
    if (!builder) throw new Skipped(`Give payouts.${kind} to make this check.`)
    return builder(freshPayout(this.rules))
  }

  /** Stops waiting at the deadline, even if the adapter ignores its signal. */
  async call<T>(method: (options: CallOptions) => Promise<T>): Promise<T> {
    const { patienceMs, options } = this.#settings
    await options.nextRequest()
    const controller = new AbortController()
    const timer = setTimeout(() => controller.abort(new Error(`No answer came in ${patienceMs} ms.`)), patienceMs)
    const timedOut = new Promise<never>((_, reject) => {
      controller.signal.addEventListener('abort', () => reject(controller.signal.reason))
    })
    try {
      return await Promise.race([method({ ...options, signal: controller.signal }), timedOut])
    } finally {
      clearTimeout(timer)
    }
  }

  async #ask({ key }: Payout, method: (options: CallOptions) => Promise<RailAnswer>): Promise<RailReply> {
    const reply = await this.call(method).catch((): RailReply => ({ kind: 'error' }))
    if (reply.kind === 'paid') this.#receiptsByKey.set(key, new Set(this.#receiptsByKey.get(key)).add(reply.receipt))
    return reply
  }

  submit(payout: Payout, overrides?: CallOptions): Promise<RailReply> {
    return this.#ask(payout, (options) => this.rail.submit(payout, { ...options, ...overrides }))
  }

  status(payout: Payout): Promise<RailReply> {
    return this.#ask(payout, (options) => this.rail.status(payout.key, { ...options, payout }))
  }

  /** The status of a key alone, as the gateway asks for it when it probes a provider. */
  statusOfKey(key: string): Promise<RailReply> {
    return this.call((options) => this.rail.status(key, options)).catch(() => ({ kind: 'error' }))
  }

  recall(payout: Payout): Promise<RailReply> {
    const recall = this.rail.recall?.bind(this.rail)
    if (!recall) throw new Skipped('The adapter has no recall.')
    return this.#ask(payout, (options) => recall(payout, options))
  }

  async readCallback(request: RailCallback): Promise<RailNotification> {
    return this.call(async (options) => (await this.rail.callback?.(request, options)) ?? {})
  }

  /** Tries until `attempt` gives something or patience runs out. Meanwhile the adapter does its own work. */
  async until<T>(attempt: () => Promise<T | undefined>): Promise<T | undefined> {
    const deadline = Date.now() + this.#settings.patienceMs
    const poll = this.rail.poll?.bind(this.rail)
    for (let tries = 0; ; tries++) {
      const outcome = await attempt()
      if (outcome !== undefined || Date.now() > deadline) return outcome
      if (tries > 0) await sleep(pollMs)
      const notification = poll && (await this.call(poll))
      if (notification) this.notifications.poll.push(notification)
      await notification?.acknowledge?.()
    }
  }

  /** Submits, and then asks until the answer is final. */
  async conclude(payout: Payout): Promise<RailReply> {
    let reply = { kind: 'not_found' } as RailReply
    await this.until(async () => {
      const isUnseen = reply.kind === 'try_later' || reply.kind === 'not_found'
      reply = await (isUnseen ? this.submit(payout) : this.status(payout))
      return finalKinds.includes(reply.kind) || undefined
    })
    return reply
  }

  /** Asks, and never submits, until the answer is other than "not yet". */
  async outcome(payout: Payout): Promise<RailReply> {
    let reply: RailReply = { kind: 'error' }
    await this.until(async () => {
      reply = await this.status(payout)
      return finalKinds.includes(reply.kind) || reply.kind === 'not_found' || undefined
    })
    return reply
  }

  /** Concludes a payout that the sandbox should pay, and fails the check if it does not. */
  async pay(payout = this.build('paid')): Promise<{ payout: Payout; receipt: string }> {
    const reply = await this.conclude(payout)
    if (reply.kind !== 'paid') throw new Error(`A payout that the sandbox should pay ended as ${reply.kind}.`)
    if (!reply.receipt) throw new Error('A payout was paid with no receipt.')
    return { payout, receipt: reply.receipt }
  }

  #isPaymentOf(key: string, line: StatementLine): boolean {
    const isOfKey = line.key === null ? this.#receiptsByKey.get(key)?.has(line.receipt) : line.key === key
    return line.kind === 'paid' && isOfKey === true
  }

  /** The statement's payments under a key, up to this moment. */
  async statementPayments({ key }: Payout): Promise<StatementLine[]> {
    const statement = this.rail.statement?.bind(this.rail)
    if (!statement) throw new Skipped('The adapter has no statement.')
    // A statement may lag, so pay a marker: once that shows, so has every payment made before it.
    const marker = (await this.pay()).payout.key
    const deadline = Date.now() + this.#settings.patienceMs
    const isShown = await this.until(async () => {
      while (Date.now() <= deadline) {
        const { lines, cursor } = await this.call((options) => statement(this.#cursor, options))
        if (lines.length > 0 && cursor === this.#cursor) throw new Error("The statement's cursor did not move on.")
        for (const line of lines) this.#lines.push(line)
        this.#cursor = cursor
        if (lines.length === 0) break
      }
      return this.#lines.some((line) => this.#isPaymentOf(marker, line)) || undefined
    })
    if (!isShown) throw new Error(`A payment did not reach the statement in ${this.#settings.patienceMs} ms.`)
    return this.#lines.filter((line) => this.#isPaymentOf(key, line))
  }

  /** How many receipts the adapter has given for a key, once a later payment is through. */
  async receiptCount(payout: Payout): Promise<number> {
    await this.pay()
    await this.status(payout)
    return this.#receiptsByKey.get(payout.key)?.size ?? 0
  }
}
