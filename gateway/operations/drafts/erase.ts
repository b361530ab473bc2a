import type { RecipientAccount } from '../../../rails/index.ts'
import type { Database } from '../../platform/database.ts'
import { Problem } from '../../platform/problem.ts'
import type { Actor } from '../../records/audit.ts'
import {
  type Draft,
  discardDraftsNaming,
  findDraft,
  sendersReadyToPay,
  unnameDraftsPaying,
} from '../../records/drafts.ts'
import type { Pricer } from '../market.ts'
import type { Services } from '../services.ts'
import { leftOut } from './corrections.ts'
import { removeRows } from './remove-rows.ts'

/** The ids of the open drafts that an erasure has touched. */
export interface DraftsErased {
  changed: string[]
  discarded: string[]
}

function unlessRefused(error: unknown): undefined {
  if (!(error instanceof Problem)) throw error
}

/**
 * Reads the prices now, and gives what takes a recipient's rows out of every open draft in the erasure's transaction.
 * A draft that has errors, has no other row or cannot be priced is discarded.
 */
export async function prepareDraftErasure(
  { db, market, now, settings }: Pick<Services, 'db' | 'market' | 'now' | 'settings'>,
  accounts: RecipientAccount[],
  actor: Actor,
): Promise<(tx: Database) => Promise<DraftsErased>> {
  const pricers = new Map<string, Pricer | undefined>()
  for (const id of await sendersReadyToPay(db, accounts)) pricers.set(id, await market.pricer(id).catch(unlessRefused))
  return async (tx) => {
    const changed: string[] = []
    for (const { id, lines } of await unnameDraftsPaying(tx, accounts)) {
      const draft = (await findDraft(tx, id)) as Draft
      const pricer = pricers.get(draft.sender.id)
      if (!pricer) continue
      const warnings = [...new Set(lines)].map((line) => leftOut(line, 'Its recipient has been erased.'))
      const services = { db: tx, now, settings, market: { pricer: async () => pricer } }
      if (await removeRows(services, draft, lines, actor, warnings).catch(unlessRefused)) changed.push(id)
    }
    return { changed, discarded: await discardDraftsNaming(tx, { accounts }, now()) }
  }
}
