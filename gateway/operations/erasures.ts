import { type Balance, lockAccounts, readBalances, setFrozen, statement } from '../../ledger/index.ts'
import type { SenderDetails } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import type { Task } from '../platform/jobs.ts'
import type { Keyring } from '../platform/keyring.ts'
import { fieldProblem, Problem } from '../platform/problem.ts'
import { findAccount, lockAccountDetails } from '../records/accounts.ts'
import { type Actor, audit } from '../records/audit.ts'
import { openSubjects } from '../records/cases.ts'
import { discardDraftsNaming } from '../records/drafts.ts'
import {
  accountsToCheck,
  type Erasable,
  erased,
  eraseSender,
  eraseTransfers,
  findErasable,
  lockErasures,
  lockRetention,
  moveRetention,
  numbered,
  numberedAfter,
  paidTo,
  sentFrom,
} from '../records/erasures.ts'
import {
  deletedBefore,
  type ErasableRecipient,
  eraseFormerAccounts,
  eraseRecipients,
  lockErasableRecipients,
  recipientUnderReviewAt,
  savedAt,
  savedBy,
} from '../records/recipient-erasures.ts'
import {
  deleteDetailsReplacedBefore,
  formerDetailsOf,
  openDetails,
  senderDetailsOf,
} from '../records/sender-details.ts'
import { spellingsOf } from './account-spellings.ts'
import { type DraftsErased, prepareDraftErasure } from './drafts/erase.ts'
import type { Services } from './services.ts'

type ErasureServices = Pick<Services, 'db' | 'keyring' | 'now' | 'settings'>

interface ErasureRequest {
  recipient?: Record<string, string | undefined>
  account_id?: string
  reason: string
}

interface Erasure {
  transfersErased: number
  recipientsErased: number
  drafts: DraftsErased
  at: Date
}

/** Nothing may be erased that is younger than `keptMs`. */
interface Term {
  now: Date
  keptMs: number
}

const refused = (detail: string): Problem => new Problem('erasure_refused', `${detail} Nothing was erased.`)

/** Erases a recipient from every transfer to them, or a sender with all their transfers: all of it, or nothing. */
export async function erase(
  services: ErasureServices & Pick<Services, 'market'>,
  request: ErasureRequest,
  actor: Actor,
): Promise<Erasure> {
  const term = { now: services.now(), keptMs: services.settings.legalRetentionMs }
  const eraseIn = request.recipient
    ? await prepareRecipientErasure(services, request.recipient, term, actor)
    : (tx: Database) => eraseAccount(tx, request.account_id ?? '', term, services.keyring)
  return services.db.transaction(async (tx) => {
    await lockErasures(tx)
    const { transfers, recipients, traces, drafts } = await eraseIn(tx)
    const reason = withoutTraces(request.reason, traces)
    const detail = {
      transfers_erased: transfers.length,
      recipients_erased: recipients || undefined,
      first_transfer_id: transfers[0]?.id,
      drafts_changed: drafts.changed.join(', ') || undefined,
      drafts_discarded: drafts.discarded.join(', ') || undefined,
    }
    const action = request.recipient ? 'recipient.erase' : 'account.erase'
    await audit(tx, [{ actor, action, subject: request.account_id ?? 'recipient', reason, detail }], term.now)
    return { transfersErased: transfers.length, recipientsErased: recipients, drafts, at: term.now }
  })
}

interface Erased {
  transfers: Erasable[]
  /** How many saved recipients. */
  recipients: number
  drafts: DraftsErased
  /** The names and numbers that were erased. */
  traces: (string | null | undefined)[]
}

async function prepareRecipientErasure(
  services: Pick<Services, 'db' | 'market' | 'now' | 'settings'>,
  given: Record<string, string | undefined>,
  term: Term,
  actor: Actor,
): Promise<(tx: Database) => Promise<Erased>> {
  const { fields, spellings } = await spellingsOf(services, given)
  // A number that a rail took once may be one that its rules now refuse.
  const accounts = [fields, ...spellings]
  const eraseFromDrafts = await prepareDraftErasure(services, accounts, actor)
  return async (tx) => {
    // Drafts are erased first. An approval that races with this then either fails, or has made transfers that are found
    // below.
    const drafts = await eraseFromDrafts(tx)
    const transfers = await findErasable(tx, paidTo(accounts))
    const saved = await eraseSaved(tx, await lockErasableRecipients(tx, savedAt(accounts)))
    refuseUnderReview(await recipientUnderReviewAt(tx, accounts))
    const formerCount = await eraseFormerAccounts(tx, accounts)
    if (spellings.length + transfers.length + saved.length + formerCount === 0) {
      throw fieldProblem(
        'invalid_recipient',
        'recipient',
        'No rail takes this account. Give it as a transfer shows it.',
      )
    }
    await eraseAll(tx, transfers, term)
    const stored = [...transfers, ...saved].flatMap(({ recipient }) => [
      recipient.name,
      recipient.birthDate,
      recipient.address?.line,
      ...Object.values(recipient.account),
    ])
    return { transfers, recipients: saved.length, drafts, traces: [given.name, ...Object.values(fields), ...stored] }
  }
}

/** Erases a sender, and freezes the account for good, because a sender without a name cannot be screened. */
async function eraseAccount(tx: Database, id: string, term: Term, keyring: Keyring): Promise<Erased> {
  const found = await findAccount(tx, id)
  if (!found) throw fieldProblem('invalid_request', 'account_id', 'There is no such account.')
  const balance = (await lockAccounts(tx, [found.number])).get(found.number) as Balance
  const account = await lockAccountDetails(tx, id)
  if (account.erasedAt) return { transfers: [], recipients: 0, drafts: { changed: [], discarded: [] }, traces: [] }

  const transfers = await findErasable(tx, sentFrom(account.number))
  refuseOpen(transfers)
  if (balance.frozen) throw refused('The account is frozen.')
  if ((await openSubjects(tx, 'holder_review')).includes(id)) throw refused('The account’s holder is under review.')
  if ((await openSubjects(tx, 'suspicious_activity')).includes(id)) throw refused('The account has an open case.')
  if (balance.posted.amount !== 0n) throw refused('The account holds money. Pay it back, and book the withdrawal.')
  // The newest posting may be backdated, so the latest date is taken from several.
  const postings = await statement(tx, account.number, { limit: 100 })
  const lastUses = [account.createdAt, ...postings.map(({ postedAt }) => postedAt), transfers.at(-1)?.createdAt]
  refuseRetained('The account was last used', new Date(Math.max(...lastUses.map((at) => at?.getTime() ?? 0))), term)

  await eraseAll(tx, transfers, term)
  const discarded = await discardDraftsNaming(tx, { sender: account.number }, term.now)
  const saved = await eraseSaved(tx, await lockErasableRecipients(tx, savedBy(account.number)))
  const known = [senderDetailsOf(account), ...(await formerDetailsOf(tx, account.number))]
  await eraseSender(tx, id, term.now)
  await setFrozen(tx, account.number, true)
  return {
    transfers,
    recipients: saved.length,
    drafts: { changed: [], discarded },
    traces: [
      account.externalId,
      ...known.flatMap((details) => tracesOf(openDetails(keyring, account.number, details))),
    ],
  }
}

const tracesOf = (sender: SenderDetails): Erased['traces'] => {
  const { name, birthDate, birthPlace, address, document, phone, registrationNumber, lei } = sender
  return [
    name,
    birthDate,
    birthPlace,
    address?.line,
    address?.city,
    address?.postalCode,
    document?.number,
    phone,
    registrationNumber,
    lei,
  ]
}

function refuseUnderReview(recipientId: string | undefined): void {
  if (recipientId) throw refused(`The saved recipient ${recipientId} is under review.`)
}

async function eraseSaved(tx: Database, saved: ErasableRecipient[]): Promise<ErasableRecipient[]> {
  refuseUnderReview(saved.find(({ isOpen }) => isOpen)?.id)
  await eraseRecipients(tx, saved)
  return saved
}

async function eraseAll(tx: Database, transfers: Erasable[], term: Term): Promise<void> {
  refuseOpen(transfers)
  const last = transfers.at(-1)
  if (last) refuseRetained(`The transfer ${last.id} was made`, last.createdAt, term)
  await eraseTransfers(tx, transfers)
}

function refuseOpen(transfers: Erasable[]): void {
  const open = transfers.find(({ isOpen }) => isOpen)
  if (open) throw refused(`The transfer ${open.id} is open, or has an open case.`)
}

function refuseRetained(event: string, at: Date, { now, keptMs }: Term): void {
  const end = new Date(at.getTime() + keptMs)
  if (end <= now) return
  throw refused(`${event} at ${at.toISOString()}, and its legal retention period runs until ${end.toISOString()}.`)
}

/** Takes what was erased out of the erasure's reason, which tends to name the person who asked, and is kept for good. */
function withoutTraces(reason: string, traces: Erased['traces']): string {
  const words = new Set(traces.flatMap((trace) => (trace ? [trace, ...trace.split(/[\s,+]+/)] : [])))
  const patterns = [...words]
    .filter((word) => word.length > 1)
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
  if (patterns.length === 0) return reason
  return reason.replace(new RegExp(`(?<![\\p{L}\\d])(${patterns.join('|')})(?![\\p{L}\\d])`, 'giu'), erased)
}

const transfersAtOnce = 2_000
const accountsEachRun = 5_000
const retentionActor: Actor = { keyId: null, name: 'causeway' }

export function erasureTasks(services: ErasureServices & Pick<Services, 'closing'>): Task[] {
  const keptMs = services.settings.eraseAfterMs
  if (keptMs === null) return []
  async function run(): Promise<void> {
    const term = { now: services.now(), keptMs: keptMs as number }
    let more = true
    while (more && !services.closing.aborted) more = await eraseOldTransfers(services.db, term)
    await eraseIdleAccounts(services, term)
  }
  return [{ name: 'erasure', everyMs: 3_600_000, expireSeconds: 900, followsClock: true, run }]
}

/** Erases the next transfers that are past the term, and says whether there may be more. Open ones wait for a later run. */
const eraseOldTransfers = (db: Database, { now, keptMs }: Term): Promise<boolean> =>
  db.transaction(async (tx) => {
    const { through, skipped } = await lockRetention(tx)
    const next = await findErasable(tx, numberedAfter(through), transfersAtOnce)
    const firstYoung = next.findIndex(({ createdAt }) => createdAt.getTime() + keptMs > now.getTime())
    const old = firstYoung < 0 ? next : next.slice(0, firstYoung)
    const due = [...(await findErasable(tx, numbered(skipped))), ...old]
    const ended = due.filter(({ isOpen }) => !isOpen)
    await eraseTransfers(tx, ended)
    const open = due.filter(({ isOpen }) => isOpen).map(({ sequence }) => sequence)
    await moveRetention(tx, { through: old.at(-1)?.sequence ?? through, skipped: open })
    if (old.length < transfersAtOnce) {
      const since = new Date(now.getTime() - keptMs)
      await deleteDetailsReplacedBefore(tx, since, open)
      await eraseRecipients(
        tx,
        (await lockErasableRecipients(tx, deletedBefore(since))).filter(({ isOpen }) => !isOpen),
      )
    }
    const action = { actor: retentionActor, action: 'retention.erase', subject: 'transfers' }
    if (ended.length > 0) await audit(tx, [{ ...action, detail: { transfers_erased: ended.length } }], now)
    return old.length === transfersAtOnce
  })

/** Each run checks the next few thousand accounts, so its cost does not grow with their number. */
async function eraseIdleAccounts({ db, keyring }: ErasureServices, term: Term): Promise<void> {
  const since = new Date(term.now.getTime() - term.keptMs)
  const checked = await accountsToCheck(db, (await lockRetention(db)).account, since, accountsEachRun)
  const idle = checked.filter(({ isIdle }) => isIdle)
  const balances = await readBalances(
    db,
    idle.map(({ number }) => number),
  )
  for (const { id } of idle.filter(({ number }) => balances.get(number)?.posted.amount === 0n)) {
    await db
      .transaction(async (tx) => {
        await eraseAccount(tx, id, term, keyring)
        await audit(tx, [{ actor: retentionActor, action: 'retention.erase', subject: id }], term.now)
      })
      .catch((error: unknown) => {
        if (!(error instanceof Problem)) throw error
      })
  }
  await moveRetention(db, { account: checked.length < accountsEachRun ? 0 : checked.at(-1)?.number })
}
