import type { Rail, RailCallback, RailNotification } from '../rail.ts'
import { expectKind, expectPayments, expectReceipt } from './expectations.ts'
import { forgeriesOf } from './inbox.ts'
import { type Probe, Skipped } from './probe.ts'

/** What some checks need besides the adapter. */
export interface CheckContext {
  twin: Rail | undefined
  unauthorized: Rail | undefined
  /** Whether the caller has said that callbacks will come. */
  expectsCallbacks: boolean
  openUrl: string
  /** Sees each callback before the adapter does. */
  intercept?: ((request: RailCallback) => Promise<void>) | undefined
}

const speaksOf = (key: string, { keys = [], results = [] }: RailNotification): boolean =>
  keys.includes(key) || results.some((result) => result.key === key)

async function payAndAwaitCallback(probe: Probe, { expectsCallbacks }: CheckContext): Promise<void> {
  if (!probe.rail.callback) throw new Skipped('The adapter reads no callbacks.')
  if (!expectsCallbacks && probe.notifications.callback.length === 0) {
    throw new Skipped('No callback arrived. Give `callbacks` to make this check.')
  }
  const { key } = (await probe.pay()).payout
  const notification = await probe.until(async () => probe.notifications.callback.find((each) => speaksOf(key, each)))
  if (!notification) throw new Error('No callback that the adapter understood spoke of a paid key.')
}

/** The gateway acts on a result, and may lose it, so the last one for each key must be what `status` says. */
async function expectConfirmed(probe: Probe, source: 'callback' | 'poll'): Promise<void> {
  const results = probe.notifications[source].flatMap((notification) => notification.results ?? [])
  for (const [key, answer] of new Map(results.map((result) => [result.key, result.answer]))) {
    if (!['paid', 'rejected', 'recalled', 'failed'].includes(answer.kind)) continue
    const call = `The status of a key that a ${source} called ${answer.kind}`
    const reply = await probe.statusOfKey(key)
    if (answer.kind === 'paid') expectReceipt(call, reply, answer.receipt)
    else expectKind(call, reply, answer.kind)
  }
}

/** Checks of what an adapter may leave out, or that need more than the adapter. */
export const optionalChecks: Record<string, (probe: Probe, context: CheckContext) => Promise<void>> = {
  async 'many payouts are answered in order, and each is paid once'(probe) {
    const submitMany = probe.rail.submitMany?.bind(probe.rail)
    if (!submitMany) throw new Skipped('The adapter has no submitMany.')
    const { payout: repeated, receipt } = await probe.pay()
    const fresh = probe.build('paid')
    const refused = probe.canBuild('rejected') ? [probe.build('rejected')] : []
    const payouts = [repeated, fresh, ...refused].slice(0, probe.rail.submitManyMax)
    const answers = await probe.call((options) => submitMany(payouts, options))
    if (answers.length !== payouts.length) throw new Error(`${payouts.length} payouts got ${answers.length} answers.`)

    for (const [index, payout] of payouts.entries()) {
      const [call, answer = { kind: 'error' as const }] = [`Payout ${index + 1} of the set`, answers[index]]
      const outcome = await probe.outcome(payout)
      expectKind(`${call}, in the end,`, outcome, refused.includes(payout) ? 'rejected' : 'paid')
      if (answer.kind === 'pending' || answer.kind === 'unknown') continue
      if (outcome.kind === 'paid') expectReceipt(call, answer, payout === repeated ? receipt : outcome.receipt)
      else expectKind(call, answer, outcome.kind)
    }
    await expectPayments(probe, repeated, 1)
  },

  async 'a callback names its key, and its result is the status'(probe, context) {
    await payAndAwaitCallback(probe, context)
    await expectConfirmed(probe, 'callback')
  },

  async 'a forged callback gives no results'(probe, context) {
    const believed = new Set<string>()
    // The forgeries come first, since an adapter may ignore a callback that it has seen.
    context.intercept = async (genuine) => {
      for (const [how, forgery] of Object.entries(forgeriesOf(genuine, context.openUrl))) {
        const notification = await probe.readCallback(forgery).catch((): RailNotification => ({}))
        if (notification.results?.length) believed.add(how)
      }
    }
    try {
      await payAndAwaitCallback(probe, context)
    } finally {
      context.intercept = undefined
    }
    if (believed.size > 0) throw new Error(`Off the secret path, a callback ${[...believed][0]} gave results.`)
  },

  async 'what a poll reports is the status'(probe) {
    const poll = probe.rail.poll?.bind(probe.rail)
    if (!poll) throw new Skipped('The adapter has no poll.')
    await probe.pay()
    probe.notifications.poll.push(await probe.call(poll))
    await expectConfirmed(probe, 'poll')
  },

  async 'refused credentials are unauthorized'(probe, { unauthorized }) {
    if (!unauthorized) throw new Skipped('Give `unauthorized` to make this check.')
    const payout = probe.build('paid')
    const stranger = probe.through(unauthorized, 'empty')
    expectKind('A submit with refused credentials', await stranger.submit(payout), 'unauthorized')
    // With nothing in its store, an adapter may not need to ask.
    expectKind('A status with refused credentials', await stranger.status(payout), 'unauthorized', 'not_found')
    const paid = (await probe.pay()).payout
    const reply = await probe.through(unauthorized, 'shared').status(paid)
    expectKind('The status of a paid key, with refused credentials,', reply, 'unauthorized', 'paid')
  },

  async "the balance is in the rail's currency"(probe) {
    const balance = probe.rail.balance?.bind(probe.rail)
    if (!balance) throw new Skipped('The adapter has no balance.')
    const { amount, currency } = await probe.call(balance)
    if (typeof amount !== 'bigint' || currency !== probe.rules.currency) {
      throw new Error(`The balance is a ${typeof amount} of ${currency}, not a bigint of ${probe.rules.currency}.`)
    }
  },

  async 'an account that can be paid has a name'(probe) {
    const lookUpName = probe.rail.lookUpName?.bind(probe.rail)
    if (!lookUpName) throw new Skipped('The adapter has no lookUpName.')
    const found = await probe.call((options) => lookUpName(probe.build('paid').recipient.account, options))
    if (found.kind !== 'found') throw new Error(`Looking up an account that is paid gave ${found.kind}, not found.`)
    if (!found.name?.trim()) throw new Error('Looking up an account gave an empty name.')
  },

  async 'another process knows what this one did'(probe, { twin }) {
    if (!twin) throw new Skipped('Give `twin` to make this check.')
    if (twin.name !== probe.rail.name) throw new Error('The adapter has another name in another process.')
    const { payout, receipt } = await probe.pay()
    const other = probe.through(twin, 'shared')
    expectReceipt('The status of a paid key, in another process,', await other.status(payout), receipt)
    expectReceipt('Submitting it again there', await other.submit(payout), receipt)
    await expectPayments(probe, payout, 1)
  },
}
