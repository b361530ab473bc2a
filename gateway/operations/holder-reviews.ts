import { readBalances, setFrozen } from '../../ledger/index.ts'
import { type Account, accountsAfter, findAccount } from '../records/accounts.ts'
import { type Actor, audit, beforeAndAfter } from '../records/audit.ts'
import { type Case, type NewCase, openCases } from '../records/cases.ts'
import { readClearances, recordClearances } from '../records/clearances.ts'
import { changeList, listsInForce } from '../records/sanctions-lists.ts'
import {
  clearancesOf,
  type Hit,
  hitsOnSender,
  matchEvidence,
  type ReviewEvidence,
  screenedPageSize,
} from '../saga/screenings.ts'
import type { Commit } from '../saga/step.ts'
import type { Services } from './services.ts'

export const holdersAreDue = async ({ db }: Pick<Services, 'db'>): Promise<boolean> =>
  (await listsInForce(db)).some((list) => list.holdersScreenedTo !== null)

/** Screens the next account holders against the lists that have changed, and says whether more are left. */
export async function screenHolders({ db, lists, now }: Pick<Services, 'db' | 'lists' | 'now'>): Promise<boolean> {
  const current = await lists.current(db)
  const changed = current?.summaries.filter((list) => list.holdersScreenedTo !== null) ?? []
  if (!current?.examine || changed.length === 0) return false
  const holders = await accountsAfter(
    db,
    Math.min(...changed.map((list) => list.holdersScreenedTo ?? 0)),
    screenedPageSize,
  )

  const found = new Map<Account, Hit[]>()
  for (const holder of holders) {
    const hits = holder.erasedAt ? [] : hitsOnSender(current, holder).filter((hit) => hit.match)
    if (hits.length > 0) found.set(holder, hits)
  }
  const isCleared = await readClearances(
    db,
    [...found.values()].flat().map((hit) => hit.clearance.party),
  )
  const balances = await readBalances(
    db,
    [...found.keys()].map((holder) => holder.number),
  )
  const cases = [...found].flatMap(([holder, hits]): NewCase[] => {
    const open = hits.filter((hit) => !isCleared(hit.clearance))
    // A frozen account needs no review: it sends nothing, and its transfers are screened if it is ever unfrozen.
    if (open.length === 0 || balances.get(holder.number)?.frozen) return []
    const evidence = { reasons: ['name_match'], account_id: holder.id, ...matchEvidence(current.version, open) }
    const summary = 'An account holder’s name resembles an entry on a sanctions list.'
    return [{ kind: 'holder_review', subject: holder.id, summary, evidence }]
  })

  const holdersScreenedTo = holders.length < screenedPageSize ? null : (holders.at(-1) as Account).number
  await db.transaction(async (tx) => {
    await openCases(tx, cases, now())
    for (const { version } of changed) await changeList(tx, version, { holdersScreenedTo })
  })
  return holdersScreenedTo !== null
}

/** An approval clears the matches that were shown, and a rejection freezes the account. */
export async function decideHolderReview(
  item: Case,
  { decision, reason, actor }: { decision: string; reason: string; actor: Actor },
  { tx, now }: Commit,
): Promise<void> {
  if (decision === 'approve') return recordClearances(tx, clearancesOf(item.evidence as ReviewEvidence), item.id)
  const { number, id } = (await findAccount(tx, item.subject)) as Account
  const detail = beforeAndAfter({ frozen: (await readBalances(tx, [number])).get(number)?.frozen }, { frozen: true })
  await setFrozen(tx, number, true)
  await audit(tx, [{ actor, action: 'account.freeze', subject: id, reason, detail }], now)
}
