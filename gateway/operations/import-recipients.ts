// Saves the people in a payroll file as an account's recipients.

import { type Finding, inLineOrder, thinned } from '../payroll/table.ts'
import type { Database } from '../platform/database.ts'
import { randomId } from '../platform/ids.ts'
import { type FieldError, Problem } from '../platform/problem.ts'
import type { Sender } from '../records/accounts.ts'
import { audit } from '../records/audit.ts'
import { type SavedRecipient, savedRecipientsAt, savedRecipientsNamed, storeRecipients } from '../records/recipients.ts'
import { attempt, mapInSlices } from './batch-rows.ts'
import type { Caller } from './callers.ts'
import { type FileOptions, readOptionsFor } from './drafts/create.ts'
import { checkFileRecipient, findingsOn } from './drafts/price-rows.ts'
import { type DraftFile, readDraftFile } from './drafts/read-file.ts'
import { holderOf } from './drafts/saved.ts'
import { screenSavedNow } from './list-upkeep.ts'
import {
  isSameAccount,
  isUnchanged,
  keepingHeldName,
  lockRecipientsOf,
  type RecipientServices,
  type Unchecked,
  withNameChecks,
} from './saved-recipients.ts'
import type { Services } from './services.ts'

export interface ImportOptions extends Pick<FileOptions, 'rail' | 'columns' | 'sheet'> {
  /** Lets the file give saved recipients other accounts. */
  acceptChanges?: boolean
}

export interface RecipientImport {
  created: number
  updated: number
  unchanged: number
  /** With any error, nothing is saved. */
  errors: Finding[]
  warnings: Finding[]
}

/** A line's recipient, and the id or external id that the file has for it. */
type Listed = Pick<Unchecked, 'rail' | 'recipient'> & { line: number; key: string | undefined }

async function readListed(
  { settings }: RecipientServices,
  file: DraftFile,
): Promise<{ listed: Listed[]; errors: Finding[] }> {
  const errors = [...file.errors]
  const faulty = new Set(errors.map(({ line }) => line))
  const hasColumns = !errors.some(({ code }) => code.startsWith('column_'))
  const listed = await mapInSlices(hasColumns ? file.rows : [], (row): Listed[] => {
    const { line, rail, recipientId, externalId } = row
    if (!rail || faulty.has(line)) return []
    const faults: FieldError[] = []
    const recipient = attempt(faults, () => checkFileRecipient(settings.rails, rail, row))
    errors.push(...findingsOn(line, faults))
    // Beside amounts, an external id is a payment's and not a person's.
    return recipient
      ? [{ line, rail, recipient, key: recipientId ?? ((!file.hasAmounts && externalId) || undefined) }]
      : []
  })
  return { listed: listed.flat(), errors }
}

interface Plan extends Omit<RecipientImport, 'created' | 'updated'> {
  /** What is to be stored, each with what it replaces. */
  changes: { before: SavedRecipient | undefined; after: Unchecked }[]
}

/** A line is the saved recipient with its id. If it has none, it is the one with its name and account. */
async function plan(db: Database, sender: Sender, listed: Listed[], acceptChanges = false): Promise<Plan> {
  const byKey = await savedRecipientsNamed(
    db,
    sender.number,
    listed.flatMap(({ key }) => key ?? []),
  )
  const atAccounts = await savedRecipientsAt(
    db,
    sender.number,
    listed.map(({ recipient }) => recipient.account),
  )
  const byHolder = new Map(atAccounts.map((each) => [holderOf(each), each]))
  const result: Plan = { changes: [], unchanged: 0, errors: [], warnings: [] }
  const firsts = new Map<string, Listed>()
  for (const each of listed) {
    const { line, rail, key } = each
    const about = { line, field: 'recipient_id' }
    const alike = byHolder.get(holderOf(each))
    const keyOfAlike = alike && (alike.externalId ?? firsts.get(alike.id)?.key)
    const before = byKey.get(key ?? '') ?? (key && keyOfAlike && keyOfAlike !== key ? undefined : alike)
    const identity = before?.id ?? key ?? holderOf(each)
    const first = firsts.get(identity)
    firsts.set(identity, first ?? each)
    if (first && holderOf(first) === holderOf(each)) continue
    if (first) {
      result.errors.push({
        ...about,
        code: 'recipient_repeated',
        detail: `Line ${first.line} has this id for another name or account.`,
      })
    } else if (key?.startsWith('rcp_') && key !== before?.id) {
      result.errors.push({ ...about, code: 'recipient_unknown', detail: 'This account has no such recipient.' })
    } else if (!before) {
      result.changes.push({
        before,
        after: { id: randomId('rcp'), rail, recipient: each.recipient, externalId: key ?? null },
      })
    } else {
      // What the file has no column for stays as it was.
      const was = before.recipient
      const { type = was.type, birthDate = was.birthDate, address = was.address } = each.recipient
      const recipient = keepingHeldName(before, { ...each.recipient, type, birthDate, address })
      const after = { id: before.id, rail, recipient, externalId: key && key !== before.id ? key : before.externalId }
      if (isUnchanged(before, after)) result.unchanged++
      else result.changes.push({ before, after })
      if (isSameAccount(before.recipient, recipient)) continue
      const detail = `The saved recipient ${before.id} has another account. Confirm the new one with them, by a way that you already trust`
      const finding = { line, field: 'recipient', code: 'account_changed' }
      if (acceptChanges) result.warnings.push({ ...finding, detail: `${detail}. It has been changed.` })
      else
        result.errors.push({
          ...finding,
          detail: `${detail}, and then give accept_changes.`,
          plain: `${detail}, and then tick the box.`,
        })
    }
  }
  return result
}

/** Saves all the file's recipients, or none. Importing the same file again changes nothing. */
export async function importRecipients(
  services: RecipientServices & Pick<Services, 'pool'>,
  bytes: Buffer,
  { acceptChanges, ...options }: ImportOptions,
  sender: Sender,
  actor: Caller,
): Promise<RecipientImport> {
  const { db } = services
  const reading = { ...(await readOptionsFor(services, sender, options)), isOfPeople: true }
  const file = await services.pool.run(readDraftFile, [bytes, reading])
  const { listed, errors: unread } = await readListed(services, file)
  const planned = await plan(db, sender, listed, acceptChanges)
  const errors = inLineOrder(thinned(unread.concat(planned.errors)))
  const warnings = inLineOrder(file.warnings.concat(planned.warnings))
  if (errors.length > 0) return { created: 0, updated: 0, unchanged: 0, errors, warnings }
  const { changes, unchanged } = planned
  const created = changes.filter(({ before }) => !before).length
  const counts = { created, updated: changes.length - created, unchanged }
  if (changes.length === 0) return { ...counts, errors, warnings }
  const checked = await withNameChecks(
    services,
    changes.map(({ after }) => after),
  )
  await db.transaction(async (tx) => {
    const now = services.now()
    await lockRecipientsOf(tx, sender.id)
    const replaced = ({ changes }: Plan): string =>
      JSON.stringify(changes.map(({ before }) => before && [before.id, before.recipient]))
    if (replaced(await plan(tx, sender, listed, acceptChanges)) !== replaced(planned))
      throw new Problem('recipient_changed', 'Someone else has just changed these recipients. Import the file again.')
    await storeRecipients(tx, sender.number, checked, actor.keyId, now)
    await audit(tx, [{ actor, action: 'recipient.import', subject: sender.id, detail: counts }], now)
  })
  screenSavedNow(services)
  return { ...counts, errors, warnings }
}
