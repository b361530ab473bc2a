// Which operator a payout goes to.

import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import type { Payout, RailAnswer, RailStore, RecipientAccount } from '../../rail.ts'
import { countryCodeOf } from '../../rules/mobile-money.ts'
import { payoutKeepMs } from '../adapter.ts'
import { answerForStatus, nativeCode, type Send } from '../api.ts'
import { marketOfPhone, soleOperatorOf } from './markets.ts'

/** pawaPay knows no wallet with this number, in this country. */
export const noOperator = { kind: 'no_operator' } as const

type Choice = string | RailAnswer | typeof noOperator

export interface Operators {
  /** The operator that the sender or the configuration names. */
  named(account: RecipientAccount): string | undefined
  /** For the circuit breaker, which cannot wait. Numbers whose operator is not known count as one. */
  lastKnown(account: RecipientAccount): string
  predict(send: Send, phone: string): Promise<Choice>
  /** Gives the same operator for every request of one transfer. */
  choose(send: Send, store: RailStore, payout: Payout): Promise<Choice>
}

const prediction = z.object({ country: z.string(), provider: z.string().regex(/^\w{1,60}$/) })
const refusal = z.object({ failureReason: z.object({ failureCode: nativeCode }) })

/** No request to pay has been made, so whatever went wrong, this call has created nothing. */
const notPredicted: RailAnswer = { kind: 'try_later', code: 'rail_unavailable', nativeCode: 'NO_PREDICTION' }

async function predict(send: Send, phone: string): Promise<Choice> {
  const market = marketOfPhone(phone)
  if (!market) return noOperator
  const reply = await send('POST', '/v2/predict-provider', { phoneNumber: phone.slice(1) }).catch(() => undefined)
  if (!reply) return notPredicted
  const { data: predicted } = prediction.safeParse(reply.body)
  if (predicted) return predicted.country === countryCodeOf(market) ? predicted.provider : noOperator
  const code = refusal.safeParse(reply.body).data?.failureReason.failureCode
  if ([200, 400].includes(reply.status) && code?.startsWith('INVALID_')) return noOperator
  const answer = answerForStatus(reply, code)
  return answer.kind === 'unknown' ? notPredicted : answer
}

export function createOperators(configured?: (phone: string) => string | undefined): Operators {
  const chosenLately = new LRUCache<string, string>({ max: 10_000 })
  const named = ({ operator, phone = '' }: RecipientAccount): string | undefined => operator ?? configured?.(phone)
  const certain = (account: RecipientAccount): string | undefined =>
    named(account) ?? soleOperatorOf(marketOfPhone(account.phone ?? ''))

  return {
    named,
    predict,
    lastKnown: (account) => certain(account) ?? chosenLately.get(account.phone ?? '') ?? '',
    async choose(send, store, { transferId, recipient: { account } }) {
      const [known, name, phone = ''] = [certain(account), `operator:${transferId}`, account.phone]
      if (known) return known
      let choice: Choice | undefined = await store.get<string>(name)
      if (!choice) {
        const predicted = await predict(send, phone)
        if (typeof predicted !== 'string') return predicted
        choice = await store.update<string>(name, (first = predicted) => first, { keepMs: payoutKeepMs })
      }
      chosenLately.set(phone, choice as string)
      return choice
    },
  }
}
