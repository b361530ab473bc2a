import type { RailName, RecipientAccount } from '../../rails/index.ts'
import { askWithin } from '../platform/ask-within.ts'
import type { nameCheckResults } from '../records/recipients.ts'
import { isNameOnAccount } from '../screening/name-on-account.ts'
import type { Services } from './services.ts'

export interface NameCheck {
  /** `unchecked` where the provider has no lookup, or gave no answer in time. */
  result: (typeof nameCheckResults)[number]
  heldName: string | null
}

interface NamedAccount {
  rail: RailName
  name: string
  account: RecipientAccount
}

const unchecked: NameCheck = { result: 'unchecked', heldName: null }
/** Lookups share the provider's rate limit with payouts, and must leave most of it to them. */
const lookupsAtOnce = 4

/** Asks each rail's provider who holds the account, and compares the names. It moves no money, and never throws. */
export async function lookUpNames(
  { providers }: Pick<Services, 'providers'>,
  recipients: NamedAccount[],
  { withinMs = 20_000 }: { withinMs?: number } = {},
): Promise<NameCheck[]> {
  const able = new Map(
    providers.all.filter((each) => each.isCurrent && each.adapter.lookUpName).map((each) => [each.rail, each]),
  )
  const asked = recipients.filter(({ rail }) => able.has(rail))
  const answers = await askWithin(asked, { atOnce: lookupsAtOnce, withinMs }, async ({ rail, account }) => {
    const provider = able.get(rail)
    return provider?.call(async (options) => provider.adapter.lookUpName?.(account, options))
  })
  const lookups = new Map(asked.map((recipient, index) => [recipient, answers[index]]))
  return recipients.map((recipient) => {
    const found = lookups.get(recipient)
    if (found?.kind === 'not_found') return { result: 'no_account', heldName: null }
    if (found?.kind !== 'found') return unchecked
    return { result: isNameOnAccount(recipient.name, found.name) ? 'match' : 'mismatch', heldName: found.name }
  })
}
