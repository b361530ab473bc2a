// Where a draft's rows meet the account's saved recipients.
import { keyOfAccount } from '../../../rails/index.ts'
import { isSameName, wordsOfName } from '../../payroll/payees.ts'
import type { Finding } from '../../payroll/table.ts'
import type { Payment } from '../../payroll/warnings.ts'
import type { Database } from '../../platform/database.ts'
import type { Sender } from '../../records/accounts.ts'
import type { DraftRow } from '../../records/draft-rows.ts'
import { asPayee, type SavedRecipient, savedRecipientsAt, savedRecipientsNamed } from '../../records/recipients.ts'
import type { Recipient } from '../../records/transfers/transfer.ts'
import { isSameAccount } from '../saved-recipients.ts'

/** What a name and an account have in common with the same ones, however the name is written. */
export const holderOf = ({ recipient }: { recipient: Recipient }): string =>
  `${keyOfAccount(recipient.account)} ${wordsOfName(recipient.name)}`

/** A row with a saved recipient's name and account joins that one's history, and takes its address if it has none. */
export async function linkSaved(db: Database, sender: Sender, rows: DraftRow[]): Promise<void> {
  const unlinked = rows.filter(({ recipient }) => !recipient.savedId)
  const found = await savedRecipientsAt(
    db,
    sender.number,
    unlinked.map(({ recipient }) => recipient.account),
  )
  const byHolder = new Map(found.map((saved) => [holderOf(saved), saved]))
  for (const row of found.length > 0 ? unlinked : []) {
    const saved = byHolder.get(holderOf(row))
    if (saved) row.recipient = linkedTo(saved, row.recipient)
  }
}

export const linkedTo = (saved: SavedRecipient, recipient: Recipient): Recipient => ({
  ...recipient,
  savedId: saved.id,
  payeeId: recipient.payeeId ?? saved.externalId ?? undefined,
  address: recipient.address ?? saved.recipient.address,
  heldName: saved.recipient.heldName,
})

type Particulars = Partial<Pick<Recipient, 'name' | 'type' | 'birthDate' | 'address'>>

/** A saved recipient, with what it lacks taken from a line or a past transfer, unless that names someone else. */
export function payeeWith(saved: SavedRecipient, own: Particulars): Recipient {
  const payee = asPayee(saved)
  if (own.name && !isSameName(own.name, payee.name)) return payee
  const { type = own.type, birthDate = own.birthDate, address = own.address } = payee
  return { ...payee, type, birthDate, address }
}

/** A draft pays what its approver saw, so a saved recipient that has changed since is warned of. */
export async function savedSinceWarnings(db: Database, sender: Sender, payments: Payment[]): Promise<Finding[]> {
  const linked = payments.filter(
    ({ line, recipient }, index) => recipient.savedId && line !== payments[index - 1]?.line,
  )
  const saved = await savedRecipientsNamed(
    db,
    sender.number,
    linked.map(({ recipient }) => recipient.savedId as string),
  )
  return linked.flatMap(({ line, recipient }) => {
    const now = saved.get(recipient.savedId as string)
    if (now && isSameAccount(now.recipient, recipient)) return []
    const cause = now ? 'has been given another account' : 'has been deleted'
    const detail = `The saved recipient ${recipient.savedId} ${cause}. This row would still pay the account that it shows.`
    return { line, field: 'recipient', code: 'recipient_changed', detail }
  })
}
