import { setTimeout as sleep } from 'node:timers/promises'
import type { Payout, Rail, RailAnswer, StatementLine, StatementPage } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import { freshPayout, type PayoutBuilders } from './payouts.ts'

/** Ends a check that this provider's sandbox gives no way to make. */
export class Skipped extends Error {}

/** What a call came to. The gateway treats `error` as unknown. */
export type Heard = RailAnswer | { kind: 'error' }

/** The adapter as the checks see it: no call hangs, and waiting for a slow provider is done for them. */
export interface Probe {
  rules: RailRules
  build(kind: keyof PayoutBuilders): Payout
  submit(payout: Payout, signal?: AbortSignal): Promise<Heard>
  status(payout: Payout): Promise<Heard>
  recall(payout: Payout): Promise<Heard>
  statement(cursor: string | null): Promise<StatementPage>
  /** Submits, and then asks until the answer is final. */
  conclude(payout: Payout): Promise<Heard>
  /** Concludes a payout that the sandbox should pay, and fails the check if it does not. */
  pay(payout?: Payout): Promise<{ payout: Payout; receipt: string }>
  /** The statement's payments under a key, up to this moment. */
  payments(payout: Payout): Promise<StatementLine[]>
}

const pollMs = 100
const finalKinds: Heard['kind'][] = ['paid', 'rejected', 'recalled', 'returned', 'conflict']

export function createProbe(rail: Rail, rules: RailRules, builders: PayoutBuilders, patienceMs: number): Probe {
  const lines: StatementLine[] = []
  let cursor: string | null = null

  /** The race is for an adapter that ignores its signal. */
  async function inTime<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const controller = new AbortController()
    const timer = setTimeout(() => controller.abort(new Error(`No answer came in ${patienceMs} ms.`)), patienceMs)
    const timedOut = new Promise<never>((_, reject) => {
      controller.signal.addEventListener('abort', () => reject(controller.signal.reason))
    })
    try {
      return await Promise.race([call(controller.signal), timedOut])
    } finally {
      clearTimeout(timer)
    }
  }

  const hear = (call: (signal: AbortSignal) => Promise<RailAnswer>): Promise<Heard> =>
    inTime(call).catch(() => ({ kind: 'error' }))

  async function readStatementUntil(key: string): Promise<void> {
    const deadline = Date.now() + patienceMs
    for (let found = false; ; ) {
      const page = await probe.statement(cursor)
      if (page.lines.length > 0 && page.cursor === cursor) throw new Error("The statement's cursor did not move on.")
      for (const line of page.lines) lines.push(line)
      cursor = page.cursor
      found ||= page.lines.some((line) => line.key === key)
      if (found && page.lines.length === 0) return
      if (Date.now() > deadline) throw new Error(`A payment did not reach the statement in ${patienceMs} ms.`)
      if (page.lines.length === 0) await sleep(pollMs)
    }
  }

  const probe: Probe = {
    rules,
    build(kind) {
      const builder = builders[kind]
      if (!builder) throw new Skipped(`Give payouts.${kind} to make this check.`)
      return builder(freshPayout(rules))
    },
    submit: (payout, early) => hear((signal) => rail.submit(payout, { signal: early ?? signal })),
    status: ({ key }) => hear((signal) => rail.status(key, { signal })),
    recall: (payout) => hear((signal) => rail.recall?.(payout, { signal }) ?? rail.status(payout.key, { signal })),
    statement: (after) =>
      inTime(
        (signal) => rail.statement?.(after, { signal }) ?? Promise.reject(new Skipped('The adapter has no statement.')),
      ),
    async conclude(payout) {
      const deadline = Date.now() + patienceMs
      let heard = await probe.submit(payout)
      for (let asked = 0; !finalKinds.includes(heard.kind) && Date.now() < deadline; asked++) {
        if (asked > 0) await sleep(pollMs)
        const unseen = heard.kind === 'try_later' || heard.kind === 'not_found'
        heard = await (unseen ? probe.submit(payout) : probe.status(payout))
      }
      return heard
    },
    async pay(payout = probe.build('paid')) {
      const heard = await probe.conclude(payout)
      if (heard.kind !== 'paid') throw new Error(`A payout that the sandbox should pay ended as ${heard.kind}.`)
      return { payout, receipt: heard.receipt }
    },
    async payments({ key }) {
      // A statement may lag, so pay a marker: once that shows, so has every payment made before it.
      await readStatementUntil((await probe.pay()).payout.key)
      return lines.filter((line) => line.key === key && line.kind === 'paid')
    },
  }
  return probe
}
