import type { Currency } from '../../ledger/index.ts'
import { sharedAnswer } from '../platform/shared-answer.ts'
import { dollarsPerUsdc, isFresh, usdcOffPeg } from '../pricing/rates.ts'
import { isHalted } from '../records/cases.ts'
import { readRates } from '../records/rates.ts'
import { listsInForce } from '../records/sanctions-lists.ts'
import { staleLists } from '../saga/lists.ts'
import { offeredRails } from '../saga/settings.ts'
import type { Services } from './services.ts'

/** A check that needs the database fails when the database does not answer. */
export type Checks = Record<'database' | 'node' | 'not_draining' | 'not_halted' | 'rates' | 'sanctions_list', boolean>

export function readinessOf(
  services: Pick<Services, 'db' | 'chain' | 'closing' | 'market' | 'now' | 'settings'>,
): () => Promise<Checks> {
  const { db, chain, closing, market, settings, now } = services
  // Probes come every few seconds to every process, so the node is judged by the last look at the chain.
  const askNode = sharedAnswer(() => chain.pollStatus())
  const askDatabase = sharedAnswer(() => Promise.all([isHalted(db), ratesAreFresh(services), listsInForce(db)]))
  return async () => {
    const [watch, stored] = await Promise.all([askNode(), askDatabase()])
    const [halted, fresh, lists = []] = stored ?? []
    return {
      database: stored !== undefined,
      node: watch?.isFailing === false,
      not_draining: !closing.aborted,
      not_halted: halted === false,
      rates: fresh === true && !market.isUsdcOffPeg(),
      sanctions_list: lists.length > 0 && staleLists(lists, settings, now()).length === 0,
    }
  }
}

/** Every quote needs ETH for the network fee, EUR for the fixed fee, and its corridor's currency. */
async function ratesAreFresh({ db, settings, now }: Pick<Services, 'db' | 'now' | 'settings'>): Promise<boolean> {
  const rates = await readRates(db)
  if (usdcOffPeg(dollarsPerUsdc(rates), settings.usdcDeviationMaxBasisPoints)) return false
  const paidOut = offeredRails(settings).flatMap(({ currency }) => (currency === 'USD' ? [] : currency))
  return (['ETH', 'EUR', ...paidOut] satisfies Currency[]).every((currency) => {
    const rate = rates[currency]
    return rate !== undefined && isFresh(rate, now(), settings.ratesAgeMaxMs)
  })
}
