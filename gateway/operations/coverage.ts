// What each rail's provider will pay, where that is less than the rail allows. The rest is refused before any money moves.
import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import type { Money } from '../../ledger/index.ts'
import {
  type Coverage,
  type OperatorCoverage,
  type RailName,
  type RailRegistry,
  type RailRules,
  withinCoverage,
} from '../../rails/index.ts'
import { askWithin } from '../platform/ask-within.ts'
import { minuteMs } from '../platform/calendar.ts'
import { fieldProblem } from '../platform/problem.ts'
import { type Recipient, withExtras } from '../records/transfers/transfer.ts'
import type { Provider, Providers } from '../saga/providers.ts'

/** A payment as far as it could be read. */
export interface Payable {
  rail?: RailName
  recipient?: Recipient
  receive?: Money
}

export interface OfferedOperator {
  code: string
  title: string
  /** Null where the provider does not say. */
  status: OperatorCoverage['status'] | 'not_enabled' | null
  /** The rail's rules, with this operator's limits. */
  rules: RailRules
}

/** Those that the rail knows, and any more that its provider has. */
function operatorsOf(rules: RailRules, listed: OperatorCoverage[] | undefined): OfferedOperator[] {
  const choices = rules.optionalFields.find(({ name }) => name === 'operator')?.choices ?? []
  const codes = new Set([...choices.map(({ value }) => value), ...(listed ?? []).map(({ code }) => code)])
  return [...codes].map((code) => {
    const own = listed?.find((each) => each.code === code)
    const title = choices.find(({ value }) => value === code)?.label ?? code
    return { code, title, status: own?.status ?? (listed ? 'not_enabled' : null), rules: withinCoverage(rules, own) }
  })
}

export interface Offer {
  /** The rail's rules, with the limits of its provider. */
  rulesOf(rail: RailName): RailRules
  operatorsOf(rail: RailName): OfferedOperator[]
  /** Gives a recipient its predicted operator, in place, wherever it depends on that whether the provider would pay. */
  chooseOperators(payments: Payable[]): Promise<void>
  /** Gives the recipient, or throws if the provider would refuse to pay it, or to pay it this amount. */
  checkPayable(rail: RailName, recipient: Recipient, amount: Money | undefined): Recipient
}

const answerWithinMs = 2_000
const predictionsAtOnce = 8
const predictionsWithinMsMax = 10_000

/**
 * Gives a way to read what is on offer. Only the first reading waits for a provider. Later ones refresh it in the
 * background.
 */
export function createCoverage(
  providers: Providers,
  registry: RailRegistry,
): (rails: readonly RailName[]) => Promise<Offer> {
  const known = new LRUCache<Provider, Coverage>({
    max: 1_000,
    ttl: minuteMs,
    allowStale: true,
    // This call bypasses the provider's rate limit, under which a quote would wait behind a whole payroll.
    async fetchMethod({ adapter, options }, stale = {}): Promise<Coverage> {
      const ask = async (): Promise<Coverage | undefined> =>
        adapter.coverage?.({ ...options, signal: AbortSignal.timeout(answerWithinMs) })
      const tooLate = sleep(answerWithinMs + 500, undefined, { ref: false })
      return (await Promise.race([ask().catch(() => undefined), tooLate])) ?? stale
    },
  })

  return async (rails) => {
    const limited = providers.all.filter(
      ({ rail, isCurrent, adapter }) => isCurrent && adapter.coverage && rails.includes(rail),
    )
    const coverages = new Map(
      await Promise.all(limited.map(async (provider) => [provider.rail, await known.fetch(provider)] as const)),
    )
    const rulesOf = (rail: RailName): RailRules => withinCoverage(registry.get(rail), coverages.get(rail))
    const refusalOf = (rail: RailName, recipient: Recipient, amount?: Money): string | undefined =>
      coverages.get(rail)?.refusalOf?.(withExtras(recipient), amount?.amount)

    async function chooseOperators(payments: Payable[]): Promise<void> {
      const inDoubt = payments.flatMap((payment) => {
        const { rail = '', recipient, receive } = payment
        if (!recipient || !coverages.get(rail)?.needsOperator?.(withExtras(recipient), receive?.amount)) return []
        return { payment, recipient, rail, isRefused: refusalOf(rail, recipient, receive) !== undefined }
      })
      if (inDoubt.length === 0) return
      // There may not be time for all, so those that would be refused without an operator go first.
      inDoubt.sort((a, b) => Number(b.isRefused) - Number(a.isRefused))
      const withinMs = Math.min(answerWithinMs + 50 * inDoubt.length, predictionsWithinMsMax)
      const operators = await askWithin(
        inDoubt,
        { atOnce: predictionsAtOnce, withinMs },
        async ({ rail, recipient }) => {
          const { adapter, options } = limited.find((each) => each.rail === rail) as Provider
          // It keeps to the provider's rate, but does not wait for a payroll's calls to end.
          await options.nextRequest?.()
          return adapter.predictOperator?.(withExtras(recipient), { ...options, signal: AbortSignal.timeout(withinMs) })
        },
      )
      for (const [index, { payment, recipient }] of inDoubt.entries()) {
        const operator = operators[index]
        if (operator) payment.recipient = { ...recipient, predictedOperator: operator }
      }
    }

    return {
      chooseOperators,
      rulesOf,
      operatorsOf: (rail) => operatorsOf(rulesOf(rail), coverages.get(rail)?.operators),
      checkPayable(rail, recipient, amount) {
        const refusal = refusalOf(rail, recipient, amount)
        if (refusal)
          throw fieldProblem('invalid_recipient', `recipient.${registry.get(rail).recipientFields[0]?.name}`, refusal)
        return recipient
      },
    }
  }
}
