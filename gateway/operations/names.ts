import pLimit from 'p-limit'
import type { RailName, RecipientAccount } from '../../rails/index.ts'
import { isNameOnAccount } from '../screening/name-on-account.ts'
import type { Services } from './services.ts'

export const nameCheckResults = ['match', 'mismatch', 'no_account', 'unchecked'] as const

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
  const checks = recipients.map(() => unchecked)
  const limit = pLimit(lookupsAtOnce)
  const lookups = recipients.flatMap(({ rail, name, account }, index) => {
    const provider = providers.all.find((each) => each.rail === rail && each.isCurrent)
    if (!provider?.adapter.lookUpName) return []
    return limit(async () => {
      const found = await provider.call(async (options) => provider.adapter.lookUpName?.(account, options))
      if (found?.kind === 'not_found') checks[index] = { result: 'no_account', heldName: null }
      if (found?.kind !== 'found') return
      checks[index] = { result: isNameOnAccount(name, found.name) ? 'match' : 'mismatch', heldName: found.name }
    })
  })

  await new Promise<void>((resolve) => {
    const timer = setTimeout(resolve, withinMs)
    Promise.allSettled(lookups).then(() => resolve(clearTimeout(timer)))
  })
  limit.clearQueue()
  return [...checks]
}
