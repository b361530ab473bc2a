import { and, eq, sql } from 'drizzle-orm'
import { index, integer, primaryKey, text } from 'drizzle-orm/pg-core'
import { anyOf, unnest } from '../../ledger/index.ts'
import type { RailName, RailRegistry } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { type Clearance, readClearances, recipientKey } from './clearances.ts'
import { gateway } from './schema.ts'
import { accountNumberSql } from './transfers/rails-used.ts'
import type { Transfer } from './transfers/transfer.ts'

/**
 * A flag is raised on a recipient's account when a transfer to it, or a saved recipient, matches a listed name. It stays
 * until someone approves that match.
 */
export const flags = gateway.table(
  'flag',
  {
    /** The id of the transfer, or of the saved recipient. */
    raisedBy: text('raised_by').notNull(),
    number: text().notNull(),
    /** Set if it holds only for this sender's transfers. */
    sender: integer(),
  },
  (table) => [primaryKey({ columns: [table.raisedBy, table.number] }), index().on(table.number)],
)

export type Flag = typeof flags.$inferSelect
/** A transfer or a saved recipient, with the number by which its recipient's account is flagged. */
export type Payee = Pick<Transfer, 'id' | 'account' | 'recipient'> & { number: string }

/** The number leaves out the bank, because one bank has many codes, and is the same on every rail that reaches the account. */
export function payeeOf(
  rails: RailRegistry,
  { id, account, recipient, rail }: Pick<Transfer, 'id' | 'account' | 'recipient' | 'rail'>,
): Payee {
  const { sharedNumberOf, numberField } = rails.get(rail)
  const number = sharedNumberOf?.(recipient.account) ?? recipient.account[numberField] ?? ''
  return { id, account, recipient, number: number.toUpperCase().replace(/^0+/, '') }
}

/** The rails whose flags were raised on another field than the one that now has an account's number. */
export async function railsFlaggedByAnotherField(db: Database, rails: RailRegistry): Promise<RailName[]> {
  const rows = await db.execute<{ rail: RailName }>(sql`
    select distinct rail from gateway.flag, lateral (
      select * from gateway.transfer where id = right(raised_by, 32)::uuid limit 1
    ) t
    where number <> ltrim(upper(${accountNumberSql(rails, sql`recipient -> 'account'`)}), '0') and number ~ '^[ -~]*$'`)
  return rows.map(({ rail }) => rail).filter((rail) => !rails.get(rail).sharedNumberOf)
}

export const flagOf = (payee: Payee, isForSenderOnly: boolean): Flag => ({
  raisedBy: payee.id,
  number: payee.number,
  sender: isForSenderOnly ? payee.account : null,
})

export async function raiseFlags(tx: Database, raised: Flag[]): Promise<void> {
  if (raised.length === 0) return
  await tx.execute(sql`
    insert into gateway.flag (raised_by, number, sender)
    select id, number, sender from ${unnest('raised', raised, {
      id: ['text', ({ raisedBy }) => raisedBy],
      number: ['text', ({ number }) => number],
      sender: ['int', ({ sender }) => sender],
    })} on conflict do nothing`)
}

/** A saved recipient may have flagged several accounts, so it names one. */
export async function lowerFlag(tx: Database, id: string, number?: string): Promise<void> {
  await tx.delete(flags).where(and(eq(flags.raisedBy, id), number === undefined ? undefined : eq(flags.number, number)))
}

export const flagsOn = (db: Database, payees: Payee[]): Promise<Flag[]> =>
  db
    .select()
    .from(flags)
    .where(
      sql`${flags.number} = ${anyOf(
        payees.map(({ number }) => number),
        'text',
      )}`,
    )

/** The others' flags that hold this one, unless an operator has cleared them for its recipient. */
export const flagsAgainst = (payee: Payee, all: Flag[]): Flag[] =>
  all.filter(
    ({ raisedBy, number, sender }) =>
      number === payee.number && raisedBy !== payee.id && (sender ?? payee.account) === payee.account,
  )

export const flagClearances = ({ recipient }: Payee, against: Flag[]): Clearance[] =>
  against.map(({ raisedBy }) => ({ party: recipientKey(recipient), entryId: raisedBy }))

/** The ids of the cohort's transfers that one of these flags holds. */
export async function flaggedAmong(db: Database, cohort: Payee[], all: Flag[]): Promise<Set<string>> {
  const numbers = new Set(all.map(({ number }) => number))
  const suspects = cohort.filter((payee) => numbers.has(payee.number))
  const needed = suspects.map((payee) => flagClearances(payee, flagsAgainst(payee, all)))
  const isCleared = await readClearances(
    db,
    needed.flatMap(([first]) => first?.party ?? []),
  )
  return new Set(suspects.filter((_, index) => !needed[index]?.every(isCleared)).map(({ id }) => id))
}
