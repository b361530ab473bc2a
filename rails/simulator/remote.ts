import { setTimeout as sleep } from 'node:timers/promises'
import DataLoader from 'dataloader'
import { money } from '../../ledger/money.ts'
import type { CallOptions, Payout, Rail, RailAnswer } from '../rail.ts'
import { floatLeft } from './budgets.ts'
import { callBackDue, disclose, readResult } from './callbacks.ts'
import { takeSnapshot } from './catch-up.ts'
import type { Provider } from './database.ts'
import { msWithin } from './habits.ts'
import type { DirectRail } from './rail.ts'
import { admit, type Call } from './traffic.ts'

const tooManyCalls: RailAnswer = { kind: 'try_later', code: 'rate_limited', nativeCode: '429', retryAfterMs: 1_000 }

function refuse(): never {
  throw new Error('The simulated provider refused a call past its limit.')
}

/** Adds what a real provider puts between a caller and its records: delay, a rate limit, and callbacks. */
export function remoteRail(provider: Provider, direct: DirectRail): Rail {
  const { habits, faults, rules, now } = provider
  const limit = habits.requestsPerSecondMax
  const gate = limit && new DataLoader<Call, boolean>((calls) => admit(provider, limit, calls), { cache: false })

  /** Half of a call's time passes before the provider acts. It acts even if the caller has stopped waiting. */
  async function call<T>(
    { method, key = null }: { method: string; key?: string | null },
    { signal }: CallOptions,
    act: () => Promise<T>,
    whenRefused: () => T,
  ): Promise<T> {
    signal?.throwIfAborted()
    const atMs = now().getTime()
    const halfMs = msWithin(habits.callSeconds, faults.draw(method, `${key} ${atMs}`)) / 2
    const travel = async (): Promise<unknown> => halfMs > 0 && sleep(halfMs, null, { signal }).catch(() => {})
    const [isAdmitted] = await Promise.all([!gate || gate.load({ atMs, method, key }), travel()])
    const outcome = await (isAdmitted ? act() : Promise.resolve(whenRefused())).finally(travel)
    signal?.throwIfAborted()
    return outcome
  }

  const submit = async (payout: Payout, options: CallOptions): Promise<RailAnswer> =>
    disclose(provider, 'submit', { key: payout.key, answer: await direct.submit(payout) }, options)

  const ask = (method: string, key: string, options: CallOptions, act: () => Promise<RailAnswer>) =>
    call({ method, key }, options, act, () => tooManyCalls)

  const { recall, concurrencyMax, ...rest } = direct
  const rail: Rail = {
    ...rest,
    submitManyMax: habits.submitManyMax,
    ...(limit ? { requestsPerSecondMax: limit } : { concurrencyMax }),
    ...(habits.callbacks === 'only' && { callback: readResult }),
    submit: (payout, options = {}) => ask('submit', payout.key, options, () => submit(payout, options)),
    status: (key, options = {}) =>
      ask('status', key, options, async () =>
        disclose(provider, 'status', { key, answer: await direct.status(key) }, options),
      ),
    statement: (cursor, options = {}) => call({ method: 'statement' }, options, () => direct.statement(cursor), refuse),
  }
  if (habits.recalls) rail.recall = (payout, options = {}) => ask('recall', payout.key, options, () => recall(payout))
  if (habits.floatEur !== null) {
    const balance = async () => money(await floatLeft(await takeSnapshot(provider)), rules.currency)
    rail.balance = (options = {}) => call({ method: 'balance' }, options, balance, refuse)
  }
  if (habits.submitManyMax > 1) {
    rail.submitMany = (payouts, options = {}) =>
      call(
        { method: 'submitMany' },
        options,
        () => Promise.all(payouts.map((payout) => submit(payout, options))),
        () => payouts.map(() => tooManyCalls),
      )
  }
  if (habits.callbacks === 'none') return rail
  return {
    ...rail,
    // The simulator has no process of its own, so it borrows the gateway's schedule to send its callbacks.
    pollEveryMs: 2_000,
    async poll(options) {
      await callBackDue(await takeSnapshot(provider), options)
      return {}
    },
  }
}
