// The world around one payout, for the model test: a provider with its own records, and people who stop and decide things.

import { sql } from 'drizzle-orm'
import fc from 'fast-check'
import { rescreenTransfers } from '../../gateway/operations/list-changes.ts'
import { Problem } from '../../gateway/platform/problem.ts'
import { requestWake } from '../../gateway/saga/gate.ts'
import { takeNotification } from '../../gateway/saga/notifications.ts'
import { setFrozen } from '../../ledger/index.ts'
import { answers, hour, minute, second } from './saga-fixtures.ts'

const one = fc.constantFrom
const command = (name, ...parts) => fc.tuple(fc.constant(name), ...parts)
const telling = one('callback', 'callback', 'prompt', 'not at all')
const stop = fc.oneof(
  command('freeze', fc.boolean()),
  command('pause', fc.boolean()),
  command('list', fc.boolean(), fc.boolean()),
)
const reception = fc.record({
  /** What the provider does with a new key. */
  deed: one(
    'paid',
    'pending',
    'pending',
    'failed',
    'failed',
    'failed',
    'short',
    'rejected',
    'try_later',
    'throttled',
    'unauthorized',
  ),
  wire: one('whole', 'whole', 'whole', 'whole', 'request lost', 'request delayed', 'reply lost'),
  /** The gateway's process dies during the call. */
  dies: one(false, false, false, true),
  meanwhile: fc.option(stop, { freq: 2 }),
})

export const commands = fc.array(
  fc.oneof(
    { weight: 5, arbitrary: command('pass', one(0, second, 10 * second, 16 * minute), reception) },
    { weight: 3, arbitrary: stop },
    { weight: 2, arbitrary: command('close', one('paid', 'failed', 'failed', 'rejected'), telling) },
    { weight: 2, arbitrary: command('breakWord', telling) },
    command('sendBack', telling),
    command('arrive'),
    command('repeatNews'),
    command('fallSilent', fc.boolean()),
    command('cancel'),
    { weight: 2, arbitrary: command('review', one('approve', 'reject')) },
    { weight: 2, arbitrary: command('verdict') },
  ),
  { minLength: 4, maxLength: 20, size: 'max' },
)

const died = Object.assign(new Error('The process died.'), { code: 'CONNECTION_CLOSED' })
const replies = { ...answers, short: { kind: 'failed', code: 'float_low', nativeCode: '1', isOutage: true } }
const isClosedUnpaid = (state) => ['failed', 'short', 'rejected', 'recalled'].includes(state)
const unlessRefused = (work) =>
  work.then(
    () => true,
    (error) => (error instanceof Problem ? false : Promise.reject(error)),
  )

export function createWorld(saga, transfer, canRecall) {
  /** The provider's records, by key. */
  const states = new Map()
  /** What stands against a submission, as the people who did it know. */
  const stops = new Set()
  const said = []
  let [delayed, isSilent, isDead, isCleared, next] = [[], false, false, false, undefined]
  /** Keys that the provider has paid against its word, of which the gateway has yet to hear. */
  const unheard = new Set()
  const world = { breaches: [], excuses: 0 }

  const keysIn = (isState) => [...states].filter(([, state]) => isState(state)).map(([key]) => key)
  const onTheWay = () => delayed.filter((key) => !states.has(key))
  const setStop = (name, isOn) => (isOn ? stops.add(name) : stops.delete(name))
  function answerFor(key) {
    const answer = { ...replies[states.get(key) ?? 'not_found'] }
    if ('receipt' in answer) answer.receipt = `for ${key}`
    said.push({ key, answer })
    return answer
  }

  async function tell(key, how) {
    const hasEnded =
      (await saga.progress(transfer)).step !== 'payout' || (await saga.statuses([transfer]))[0] !== 'processing'
    if (how === 'prompt') await takeNotification(saga.services, saga.provider, { keys: [key] })
    if (how !== 'callback') return
    await saga.tell(key, answerFor(key))
    if (states.get(key) !== 'paid') return
    stops.add('paid')
    // It is no excuse if we hear of it while nothing else has been done.
    const isInTime = !hasEnded && keysIn((state) => !isClosedUnpaid(state)).length === 1 && onTheWay().length === 0
    if (unheard.delete(key) && isInTime) world.excuses--
  }

  const { db, rail } = saga
  const { transaction } = saga.services.db
  saga.services.db.transaction = (work) => (isDead ? Promise.reject(died) : transaction(work))
  rail.submit.mockImplementation(async ({ key }) => {
    const { deed = 'paid', wire = 'whole', dies = false, meanwhile = null } = next ?? {}
    next = undefined
    if (stops.size > 0) world.breaches.push(`${key} was submitted despite: ${[...stops]}`)
    const others = [...keysIn((state) => state === 'pending'), ...onTheWay()].filter((other) => other !== key)
    if (others.length > 0) world.breaches.push(`${key} was submitted while ${others} might pay`)
    if (meanwhile) await world.obey(meanwhile)
    isDead = dies
    if (wire === 'request delayed') delayed.push(key)
    if (isSilent || wire.startsWith('request')) throw new Error('Timed out.')
    const createsNothing = ['try_later', 'throttled', 'unauthorized'].includes(deed)
    if (!states.has(key) && !createsNothing) states.set(key, deed)
    if (wire === 'reply lost') throw new Error('Timed out.')
    return states.has(key) ? answerFor(key) : replies[deed]
  })
  rail.status.mockImplementation(async (key) => (isSilent ? answers.unknown : answerFor(key)))
  rail.recall.mockImplementation(async ({ key }) => {
    if (isSilent) return answers.unknown
    if (!states.has(key)) states.set(key, 'recalled')
    return answerFor(key)
  })
  if (!canRecall) rail.recall = undefined

  /** A job that was running when its process died is given to the next. */
  async function pass(ms) {
    saga.nowMs += ms
    for (const [queue, run] of [
      ['outageJobs', saga.probe],
      ['jobs', saga.work],
    ]) {
      const taken = [...saga[queue]]
      await run().catch((error) => {
        if (error !== died) throw error
        saga[queue].push(...taken)
      })
      isDead = false
    }
  }

  const hasCase = async (kind) => (await saga.cases()).some((each) => each.kind === kind)
  const deeds = {
    async pass(ms, reception) {
      next = reception
      await pass(ms)
    },
    async freeze(isOn) {
      await setFrozen(db, transfer.account, isOn)
      if (!isOn) await requestWake(saga.services.jobs, db)
      setStop('frozen', isOn)
    },
    async pause(isOn) {
      if (isOn !== stops.has('paused')) await (isOn ? saga.pause() : saga.resume())
      setStop('paused', isOn)
    },
    async list(namesIt, isSwept) {
      await saga.list(...(namesIt ? [transfer.recipient.name] : []))
      setStop('listed', namesIt && !isCleared)
      if (isSwept) await rescreenTransfers(saga.services)
    },
    async review(decision) {
      if (!(await hasCase('review'))) return
      const isMoot = (await saga.statuses([transfer]))[0] !== 'in_review'
      await saga.resolve(decision, { kind: 'review' })
      if (decision === 'reject') return isMoot || stops.add('rejected')
      isCleared = true
      stops.delete('listed')
    },
    async cancel() {
      stops.add('cancelled')
      await saga.cancel(transfer)
    },
    /** The operator has the provider confirm how things stand, and decides as it says. */
    async verdict() {
      if (!(await hasCase('payout_stuck'))) return
      const [paid] = keysIn((state) => state === 'paid')
      for (const key of [...keysIn((state) => state === 'pending'), ...onTheWay()]) states.set(key, 'rejected')
      const more = { kind: 'payout_stuck', receipt: paid && `for ${paid}` }
      const wasStopped = stops.has('decided')
      stops.add('decided')
      setStop('decided', (await unlessRefused(saga.resolve(paid ? 'paid' : 'refund', more))) || wasStopped)
    },
    async close(state, how) {
      for (const key of keysIn((each) => each === 'pending')) {
        states.set(key, state)
        await tell(key, how)
      }
    },
    async breakWord(how) {
      const key = keysIn(isClosedUnpaid).at(-1)
      if (!key) return
      states.set(key, 'paid')
      unheard.add(key)
      world.excuses++
      await tell(key, how)
    },
    async sendBack(how) {
      const [key] = keysIn((state) => state === 'paid')
      if (!key) return
      states.set(key, 'returned')
      await tell(key, how)
    },
    arrive() {
      for (const key of onTheWay()) states.set(key, 'paid')
      delayed = []
    },
    async repeatNews() {
      for (const { key, answer } of [...said].reverse()) await saga.tell(key, answer)
    },
    fallSilent(isOn) {
      isSilent = isOn
    },
  }

  return Object.assign(world, {
    obey: ([name, ...given]) => deeds[name](...given),
    paymentsKept: () => keysIn((state) => state === 'paid').length,
    async lossesBooked() {
      const [{ count }] = await db.execute(sql`
        select coalesce(sum(case kind when 'payout_loss' then 1 else -1 end), 0)::int as count
        from ledger.journal where kind like 'payout_loss%'`)
      return count
    },
    /** Everything is lifted, the provider ends what it holds, and in the end its statement tells all. */
    async comeToRest() {
      ;[isSilent, next] = [false, undefined]
      await deeds.freeze(false)
      await deeds.pause(false)
      const hasEnded = async () =>
        !/processing|in_review|compensating|failed/.test((await saga.statuses([transfer]))[0])
      for (let rounds = 0; rounds < 12 && !(await hasEnded()); rounds++) {
        await deeds.close('paid', 'not at all')
        await deeds.review('approve')
        await deeds.verdict()
        if (await hasCase('compensation_refused')) await saga.resolve('retry', { kind: 'compensation_refused' })
        await pass(rounds < 2 ? minute : hour)
      }
      deeds.arrive()
      await deeds.close('paid', 'not at all')
      for (const key of states.keys()) await tell(key, 'callback')
      await pass(0)
      if (await hasCase('return_in_suspense')) await saga.resolve('retry', { kind: 'return_in_suspense' })
    },
  })
}
