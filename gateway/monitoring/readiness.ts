import type { Currency } from '../../ledger/index.ts'
import { railNames, railRules } from '../../rails/index.ts'
import { isHalted } from '../cases/cases.ts'
import { currentListSummary } from '../compliance/lists.ts'
import type { Gateway } from '../gateway.ts'
import { readRates } from '../quotes/rates.ts'
import { sharedAnswer } from './shared-answer.ts'

/** A check that needs the database fails when the database does not answer. */
export type Checks = Record<'database' | 'node' | 'not_draining' | 'not_halted' | 'rates' | 'sanctions_list', boolean>

export function readinessOf(gateway: Gateway): () => Promise<Checks> {
  const { db, chain, closing } = gateway
  const askNode = sharedAnswer(() => chain.sequenceCeiling())
  const askDatabase = sharedAnswer(() => Promise.all([isHalted(db), ratesAreFresh(gateway), currentListSummary(db)]))
  return async () => {
    const [ceiling, stored] = await Promise.all([askNode(), askDatabase()])
    const [halted, fresh, list] = stored ?? []
    return {
      database: stored !== undefined,
      node: ceiling !== undefined,
      not_draining: !closing.aborted,
      not_halted: halted === false,
      rates: fresh === true,
      sanctions_list: list !== undefined,
    }
  }
}

/** Every quote needs ETH for the network fee, EUR for the fixed fee, and its corridor's currency. */
async function ratesAreFresh({ db, settings, now }: Gateway): Promise<boolean> {
  const rates = await readRates(db)
  const paidOut = railNames.filter((name) => settings.corridors[name]).map((name) => railRules[name].currency)
  return (['ETH', 'EUR', ...paidOut] satisfies Currency[]).every((currency) => {
    const asOf = rates[currency]?.asOf
    return asOf === null || (asOf !== undefined && now().getTime() - asOf.getTime() <= settings.ratesAgeMaxMs)
  })
}
