import { createChain, isWellKnownAddress } from '../../../chain/index.ts'
import { railsFlaggedByAnotherField } from '../../records/flags.ts'
import { unnamedProvider } from '../../records/providers.ts'
import { debtorsOf } from '../../records/receivables.ts'
import { railsInOpenDrafts, railsUsed } from '../../records/transfers/rails-used.ts'
import { type RouteInUse, routesInUse } from '../../records/transfers/read.ts'
import { type Corridor, routesOf } from '../../saga/settings.ts'
import type { Wiring } from '../start.ts'
import { refuseIfAny } from './faults.ts'

const baseSepolia = 84_532

/** The checks that need the node or the database. They run before the gateway writes anything. */
export async function preflight(wiring: Wiring): Promise<void> {
  const playMoneyFaults = (await isAnvil(wiring)) ? [] : faultsOffAnvil(wiring)
  refuseIfAny([...playMoneyFaults, ...(await continuityFaults(wiring))])
  const missing = await createChain({ ...wiring.chain, db: wiring.connection.db }).missingFeatures()
  refuseIfAny(missing.map((fault) => fault.replace('RPC URL', 'RPC_URL')))
}

/** What this configuration lacks of the last one, and the books still need. */
export const continuityFaults = async (wiring: Wiring): Promise<string[]> => [
  ...drainingFaults(wiring.settings),
  ...(await changedRails(wiring)),
  ...(await removedTooSoon(wiring)),
]

/** Stored transfers and drafts are read by their rail's definition, so that must go on fitting them. */
async function changedRails({ connection: { db }, settings: { rails } }: Wiring): Promise<string[]> {
  const faults = [...(await railsUsed(db)), ...(await railsInOpenDrafts(db))].flatMap(
    ({ rail, currencies, fields }) => {
      const rules = rails.find(rail)
      if (!rules)
        return `rails.${rail}: The books have transfers or open drafts on it. Put its definition back. To stop paying on it, remove only its corridor.`
      const remedy = 'Put it back, and define the changed rail under a new name.'
      if (!currencies.includes(rules.currency))
        return `rails.${rail}.currency: The books have it in ${currencies.join(' or ')}. ${remedy}`
      const lost = fields.find((field) => !rules.recipientFields.some(({ name }) => name === field))
      return lost ? `rails.${rail}.fields: Stored recipients have the field ${lost}. ${remedy}` : []
    },
  )
  const escaping = (await railsFlaggedByAnotherField(db, rails)).map(
    (rail) =>
      `rails.${rail}.numberField: Accounts are flagged by another field, and would be let through. Name that field here.`,
  )
  return [...new Set([...faults, ...escaping])]
}

/** True only if no URL is a real node, since one is enough to move real money. A spare that is down is not counted. */
async function isAnvil({ chain, connection: { db } }: Wiring): Promise<boolean> {
  const verify = (rpcUrls: string[]): Promise<{ isAnvil: boolean }> => createChain({ ...chain, rpcUrls, db }).verify()
  const first = await verify(chain.rpcUrls).catch((error: Error) => {
    const inOurNames = error.message.replace(/^(vault|usdc) is/, 'chain.$1 is').replaceAll('chainId', 'chain.id')
    throw new Error(inOurNames.replaceAll('RPC URL', 'RPC_URL'))
  })
  if (!first.isAnvil || chain.rpcUrls.length === 1) return first.isAnvil
  const each = await Promise.allSettled(chain.rpcUrls.map((url) => verify([url])))
  return each.every((answer) => answer.status === 'rejected' || answer.value.isAnvil)
}

function faultsOffAnvil({ chain, settings }: Wiring): string[] {
  const simulated = Object.entries(settings.corridors).filter(([, corridor]) =>
    routesOf(corridor).some(({ rail }) => rail.simulated),
  )
  const inSandbox = Object.keys(settings.corridors).filter((name) =>
    settings.corridors[name]?.rail.testRecipients?.(name),
  )
  const published = Object.entries(settings.partners).filter(([, address]) => isWellKnownAddress(address))
  return [
    ...(chain.confirmation === 'latest'
      ? ["chain.confirmation: 'latest' is only for Anvil, because a real block can be replaced. Give 'safe'."]
      : []),
    ...(chain.chainId === baseSepolia ? [] : simulated).map(
      ([name]) =>
        `corridors.${name}.rail: It is simulated, so real USDC would be spent and nobody paid. Give an adapter.`,
    ),
    ...(chain.chainId === baseSepolia ? [] : inSandbox).map(
      (name) =>
        `corridors.${name}.rail: It points at its provider’s sandbox, so real USDC would be spent and nobody paid. Give the live host and key.`,
    ),
    ...published.map(
      ([name]) => `partners.${name}.address: It is one of Anvil’s default accounts, so anyone can empty it.`,
    ),
  ]
}

async function removedTooSoon({ connection: { db }, settings }: Wiring): Promise<string[]> {
  const open = await routesInUse(db)
  const debtors = (await debtorsOf(db)).map((partner) => ({ partner }))
  const isGone = ({ partner }: { partner: string }): boolean => !Object.hasOwn(settings.partners, partner)
  const needed = 'Transfers that have not ended still need it. Put it back until they have.'
  const faults = [
    ...open.filter(({ rail }) => !settings.corridors[rail]).map(({ rail }) => `corridors.${rail}: ${needed}`),
    ...open.flatMap((route) => strandingFault(route, settings.corridors[route.rail]) ?? []),
    ...open.filter(isGone).map(({ partner }) => `partners.${partner}: ${needed}`),
    ...debtors
      .filter(isGone)
      .map(({ partner }) => `partners.${partner}: It still owes USDC. Put it back until it has repaid.`),
  ]
  return [...new Set(faults)]
}

function drainingFaults({ corridors, partners }: Wiring['settings']): string[] {
  return Object.entries(corridors).flatMap(([rail, corridor]) =>
    (corridor.draining ?? []).flatMap(({ partner, rail: { name } }, index) => {
      const at = `corridors.${rail}.draining.${index}`
      if (!Object.hasOwn(partners, partner))
        return `${at}.partner: Give one of the partners: ${Object.keys(partners).join(', ')}.`
      const isRepeat = routesOf(corridor).findIndex((route) => route.rail.name === name) <= index
      return isRepeat ? `${at}.rail: ${name} is on this corridor already. Each provider needs a name of its own.` : []
    }),
  )
}

/**
 * An open transfer's provider must stay configured. Another would say that it has no such payout, and be sent it a
 * second time.
 */
function strandingFault({ rail, partner, provider }: RouteInUse, corridor: Corridor | undefined): string | undefined {
  if (!corridor) return undefined
  // The rail's first provider is about to be given release 0.1.0's transfers, so it must be the one that they were sent to.
  if (provider === unnamedProvider) {
    if (corridor.partner === partner && !corridor.draining?.length) return undefined
    return `corridors.${rail}: Transfers from before the upgrade have not ended. Start once with only the partner ${partner} and the provider that they were sent to, and change provider after that.`
  }
  if (routesOf(corridor).some((route) => route.rail.name === provider)) return undefined
  return `corridors.${rail}.draining: Transfers that have not ended belong to ${provider}, and no other provider may be asked about them. List it here, as { partner: '${partner}', rail }, until they have.`
}
