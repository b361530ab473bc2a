// A transfer names the revision of its sender's details that it was accepted with. The latest is in the account's own
// row, and each earlier one is kept here, once for all the transfers that share it.

import { eq, sql } from 'drizzle-orm'
import { index, integer, jsonb, primaryKey, timestamp } from 'drizzle-orm/pg-core'
import { anyOf, unnest } from '../../ledger/index.ts'
import type { HolderDetails, SenderDetails } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { inPages } from '../platform/groups.ts'
import type { Keyring } from '../platform/keyring.ts'
import { type Account, accounts, type Holder, sendersOf } from './accounts.ts'
import { erased } from './erasures.ts'
import { gateway } from './schema.ts'
import type { Order } from './transfers/transfer.ts'

export const formerDetails = gateway.table(
  'former_details',
  {
    account: integer().notNull(),
    revision: integer().notNull(),
    /** Its document's number is sealed, as the account's is. */
    details: jsonb().$type<SenderDetails>().notNull(),
    replacedAt: timestamp('replaced_at', { withTimezone: true }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.account, table.revision] }), index().on(table.replacedAt)],
)

/** The document's number is still sealed. */
export const senderDetailsOf = ({
  name,
  type,
  country,
  birthDate,
  details,
}: Pick<Account, 'name' | 'type' | 'country' | 'birthDate' | 'details'>): SenderDetails => ({
  name,
  type,
  country,
  ...(birthDate && { birthDate }),
  ...details,
})

export async function keepFormerDetails(tx: Database, account: Account, replacedAt: Date): Promise<void> {
  const { number, revision } = account
  await tx.insert(formerDetails).values({ account: number, revision, details: senderDetailsOf(account), replacedAt })
}

export const formerDetailsOf = async (db: Database, account: number): Promise<SenderDetails[]> =>
  (await db.select().from(formerDetails).where(eq(formerDetails.account, account))).map(({ details }) => details)

const placeOf = (account: number): string => `document of account ${account}`

export const withNumber = <Details extends HolderDetails>(
  details: Details,
  change: (number: string) => string,
): Details =>
  details.document
    ? { ...details, document: { ...details.document, number: change(details.document.number) } }
    : details

export const sealDetails = (keyring: Keyring, account: number, details: HolderDetails): HolderDetails =>
  withNumber(details, (number) => keyring.seal(number, placeOf(account)))

export const openDetails = <Details extends HolderDetails>(
  keyring: Keyring,
  account: number,
  details: Details,
): Details => withNumber(details, (sealed) => keyring.open(sealed, placeOf(account)))

type Sent = Pick<Order, 'account' | 'senderRevision'>

const keyOf = ({ account, senderRevision }: Sent): string => `${account} ${senderRevision}`

/** Gives a transfer's sender as they were when it was accepted, if their details have changed since. */
export async function readFormerDetails(
  db: Database,
  cohort: Sent[],
  holders: Map<number, Holder>,
): Promise<(transfer: Sent) => SenderDetails | undefined> {
  const outdated = cohort.filter(({ account, senderRevision }) => holders.get(account)?.revision !== senderRevision)
  if (outdated.length === 0) return () => undefined
  const rows = await db.execute<Sent & { details: SenderDetails }>(sql`
    select account, revision as "senderRevision", details from gateway.former_details
    where (account, revision) in (select account, revision from ${unnest('wanted', outdated, {
      account: ['int', ({ account }) => account],
      revision: ['int', ({ senderRevision }) => senderRevision],
    })})`)
  const found = new Map(rows.map((row) => [keyOf(row), row.details]))
  return (transfer) => {
    const { revision, country } = holders.get(transfer.account) as Holder
    if (revision === transfer.senderRevision) return undefined
    return found.get(keyOf(transfer)) ?? { name: erased, type: null, country }
  }
}

export type SendersAsSent = (transfer: Sent) => SenderDetails

/** Gives the details that travel with each of these transfers. The document's number is still sealed. */
export async function sealedSendersAsSent(db: Database, cohort: Sent[]): Promise<SendersAsSent> {
  const holders = await sendersOf(db, cohort)
  const formerOf = await readFormerDetails(db, cohort, holders)
  return (transfer) => formerOf(transfer) ?? senderDetailsOf(holders.get(transfer.account) as Holder)
}

/** The same, with the document's number in the clear. */
export async function sendersAsSent(db: Database, keyring: Keyring, cohort: Sent[]): Promise<SendersAsSent> {
  const sealedOf = await sealedSendersAsSent(db, cohort)
  const opened = new Map<string, SenderDetails>()
  return (transfer) => {
    const details = opened.get(keyOf(transfer)) ?? openDetails(keyring, transfer.account, sealedOf(transfer))
    opened.set(keyOf(transfer), details)
    return details
  }
}

/** Each table that holds document numbers, with its key. */
const sealedTables = [
  { table: sql`gateway.account`, account: sql`number` },
  { table: sql`gateway.former_details`, account: sql`account` },
]

const sealedNumber = sql`details #>> '{document,number}'`

const resealedAtOnce = 2_000

export async function resealDocuments(db: Database, keyring: Keyring): Promise<void> {
  for (const { table, account } of sealedTables) {
    const rows = await db.execute<{ account: number; sealed: string }>(sql`
      select distinct ${account} as account, ${sealedNumber} as sealed from ${table}
      where not starts_with(${sealedNumber}, ${keyring.prefix})`)
    for (const some of inPages(rows, resealedAtOnce)) {
      await db.execute(sql`
        update ${table} set details = jsonb_set(details, '{document,number}', to_jsonb(resealed))
        from ${unnest('given', some, {
          holder: ['int', (row) => row.account],
          sealed: ['text', ({ sealed }) => sealed],
          resealed: ['text', (row) => keyring.reseal(row.sealed, placeOf(row.account))],
        })} where ${account} = holder and ${sealedNumber} = sealed`)
    }
  }
}

/** For when the key is lost. Gives the number of accounts that had a document. */
export async function deleteDocuments(tx: Database): Promise<number> {
  await tx.execute(sql`update gateway.former_details set details = details - 'document' where details ? 'document'`)
  const { count } = await tx
    .update(accounts)
    .set({ details: sql`details - 'document'` })
    .where(sql`details ? 'document'`)
  return count
}

/** Every transfer that has such details was made before `time`. `open` are the sequences of those that still need them. */
export async function deleteDetailsReplacedBefore(tx: Database, time: Date, open: number[]): Promise<void> {
  await tx.execute(sql`
    delete from gateway.former_details where replaced_at < ${time.toISOString()} and (account, revision) not in (
      select account, sender_revision from gateway.transfer where sequence = ${anyOf(open, 'bigint')})`)
}
