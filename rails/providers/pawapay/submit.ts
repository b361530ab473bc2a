// Sends payouts to pawaPay, and reads its reply to each.
import pLimit from 'p-limit'
import { z } from 'zod'
import { answerIfNeverSent } from '../../codes.ts'
import type { Payout, RailAnswer } from '../../rail.ts'
import { answerForStatus } from '../api.ts'
import { type Api, isNotAllowed, isShutOut } from './apis.ts'
import { type Call, claim, find, judge, recollect, remember } from './keys.ts'
import type { Operators } from './operators.ts'
import { answerForRefusal, failureCodeIn, initiation, payoutIdOf, requestFor } from './payouts.ts'
import { remittanceFor } from './remittances.ts'

/** The payouts of one request. */
interface Group {
  api: Api
  operator: string
  payouts: Payout[]
}

const predictionsAtOnce = 5
const unknown: RailAnswer = { kind: 'unknown' }
const bodyFor = { payouts: requestFor, remittances: remittanceFor }

/** A refusal is of this request, and an earlier one under the same id may have been accepted. */
async function afterRefusal(call: Call, payout: Payout, refusal: RailAnswer): Promise<RailAnswer> {
  const answer = judge(await find(call, payout.key).catch(() => unknown), payout)
  // This refusal shows that this request created nothing, though an earlier one may have.
  if (refusal.kind === 'try_later' && (answer.kind === 'unknown' || answer.kind === 'try_later')) return refusal
  if (answer.kind !== 'not_found') return answer
  if (refusal.kind === 'rejected')
    await remember(call.store, payout, (known) => ({ closed: refusal, ...(!known && { api: call.configured }) }))
  return refusal
}

async function answerInitiation(call: Call, payout: Payout, reply?: z.infer<typeof initiation>): Promise<RailAnswer> {
  if (reply?.status === 'ACCEPTED') return { kind: 'pending' }
  if (reply?.status === 'DUPLICATE_IGNORED')
    return afterRefusal(call, payout, { kind: 'unknown', nativeCode: reply.status })
  if (reply?.status !== 'REJECTED') return unknown
  return answerRefusal(call, payout, reply.failureReason?.failureCode)
}

async function answerRefusal(call: Call, payout: Payout, code: string | undefined): Promise<RailAnswer> {
  const refusal = answerForRefusal(code, payout)
  return refusal.kind === 'unknown' || refusal.kind === 'unauthorized' ? refusal : afterRefusal(call, payout, refusal)
}

async function initiate(call: Call, { api, operator, payouts }: Group): Promise<RailAnswer[]> {
  const answerEach = (answer: (payout: Payout) => Promise<RailAnswer>): Promise<RailAnswer[]> =>
    Promise.all(payouts.map((payout) => answer(payout).catch(() => unknown)))
  const requests = payouts.map((payout) => bodyFor[api](payout, operator))
  const isBulk = requests.length > 1
  const sending = isBulk ? call.send('POST', `/v2/${api}/bulk`, requests) : call.send('POST', `/v2/${api}`, requests[0])
  const reply = await sending.catch(answerIfNeverSent)
  if ('kind' in reply) return payouts.map(() => reply)

  const code = failureCodeIn(reply.body)
  // These keys cannot move, and the API that we have left will not reopen, so they end here. It is not `failed`, as
  // pawaPay has no record of that: a restored database would pay this attempt as well as the next.
  if (code && api !== call.configured && isShutOut(code))
    return answerEach((payout) => afterRefusal(call, payout, { kind: 'rejected', code: 'other', nativeCode: code }))
  if (reply.status !== 200)
    return payouts.map((payout) => (isNotAllowed(code) ? answerForRefusal(code, payout) : answerForStatus(reply, code)))
  const replies = z.array(initiation).safeParse([reply.body].flat()).data ?? []
  return answerEach((payout) => {
    const own = isBulk ? replies.find(({ payoutId }) => payoutId === payoutIdOf(payout.key)) : replies[0]
    return answerInitiation(call, payout, own)
  })
}

export async function submitMany(
  call: Call,
  operators: Operators,
  payouts: Payout[],
  signal?: AbortSignal,
): Promise<RailAnswer[]> {
  const answers = new Map<Payout, RailAnswer | undefined>()
  // A whole request is refused for an operator that is not enabled, so each operator gets its own.
  const groups = new Map<string, Group>()

  /** Puts the payout in a group, or gives the answer that it has without a request. */
  async function prepare(payout: Payout): Promise<RailAnswer | undefined> {
    const operator = await operators.choose(call.send, call.store, payout)
    // Only a key that is about to be sent is claimed, since any other can still be recalled.
    if (typeof operator !== 'string') {
      const { closed } = (await recollect(call.store, payoutIdOf(payout.key))) ?? {}
      return (
        closed ?? (operator.kind === 'no_operator' ? answerRefusal(call, payout, 'INVALID_PHONE_NUMBER') : operator)
      )
    }
    const api = await claim(call, payout).catch(() => unknown)
    if (typeof api !== 'string') return api
    const name = `${api} ${operator}`
    groups.set(name, { api, operator, payouts: [...(groups.get(name)?.payouts ?? []), payout] })
    return undefined
  }
  await pLimit(predictionsAtOnce).map(payouts, async (payout) => answers.set(payout, await prepare(payout)))
  signal?.throwIfAborted()

  await Promise.all(
    [...groups.values()].map(async (group) => {
      const given = await initiate(call, group).catch(() => undefined)
      for (const [index, payout] of group.payouts.entries()) answers.set(payout, given?.[index])
    }),
  )
  return payouts.map((payout) => answers.get(payout) ?? unknown)
}
