import { and, desc, eq, getTableColumns, isNull, lt, type SQL, sql } from 'drizzle-orm'
import { index, integer, jsonb, text, timestamp, uniqueIndex } from 'drizzle-orm/pg-core'
import { anyOf, unnest } from '../../ledger/index.ts'
import type { RailName, RecipientAccount } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { inPages } from '../platform/groups.ts'
import { idColumn, idDigits, idFromUuid, isId } from '../platform/ids.ts'
import type { Creator } from './keys.ts'
import { wordPatterns } from './loose-text.ts'
import { narrowedBy } from './narrowed.ts'
import { gateway } from './schema.ts'
import type { Recipient } from './transfers/transfer.ts'

export const nameCheckResults = ['match', 'mismatch', 'no_account', 'unchecked'] as const

/** Someone whom a sending account has saved, to pay by id. */
export const savedRecipients = gateway.table(
  'recipient',
  {
    id: idColumn('rcp')().primaryKey(),
    number: integer().notNull().generatedAlwaysAsIdentity().unique(),
    account: integer().notNull(),
    rail: text().$type<RailName>().notNull(),
    recipient: jsonb().$type<Recipient>().notNull(),
    externalId: text('external_id'),
    nameCheck: text('name_check', { enum: nameCheckResults }).notNull(),
    nameCheckedAt: timestamp('name_checked_at', { withTimezone: true }),
    /** The highest version of any sanctions list when it was last screened. It is 0 until then, and after a change. */
    listVersion: integer('list_version').notNull().default(0),
    createdBy: idColumn('key')('created_by').notNull(),
    createdAt: timestamp('created_at', { withTimezone: true }).notNull(),
    /** A deleted recipient cannot be paid by id. It is kept as a record, until it is erased. */
    deletedAt: timestamp('deleted_at', { withTimezone: true }),
  },
  (table) => [
    index().on(table.account, table.number),
    uniqueIndex('recipient_external_id').on(table.account, table.externalId).where(sql`deleted_at is null`),
    index('recipient_paid_to').on(sql`jsonb_hash(recipient -> 'account')`, table.account),
    index().on(table.listVersion).where(sql`deleted_at is null`),
    index().on(table.deletedAt).where(sql`deleted_at is not null`),
  ],
)

/** Each time that a saved recipient was given another account. */
export const accountChanges = gateway.table(
  'recipient_change',
  {
    id: integer().primaryKey().generatedAlwaysAsIdentity(),
    recipient: integer()
      .notNull()
      .references(() => savedRecipients.number, { onDelete: 'cascade' }),
    changedAt: timestamp('changed_at', { withTimezone: true }).notNull(),
    changedBy: idColumn('key')('changed_by').notNull(),
    formerRail: text('former_rail').$type<RailName>().notNull(),
    /** Null once it has been erased. */
    former: jsonb().$type<Pick<Recipient, 'name' | 'account'>>(),
  },
  (table) => [index().on(table.recipient, table.id)],
)

export type SavedRecipient = typeof savedRecipients.$inferSelect

export interface AccountChange {
  at: Date
  by: Creator
  formerRail: RailName
  former: (typeof accountChanges.$inferSelect)['former']
}

/** A saved recipient with all that a reader is shown. */
export interface RecipientRecord extends Omit<SavedRecipient, 'createdBy'> {
  accountId: string
  createdBy: Creator
  /** The latest, newest first. */
  changes: AccountChange[]
}

/** A saved recipient as a transfer stores it. */
export const asPayee = ({ id, recipient, externalId }: SavedRecipient): Recipient => ({
  ...recipient,
  savedId: id,
  payeeId: externalId ?? undefined,
})

const { account, number, deletedAt, externalId } = savedRecipients
const isLive = isNull(deletedAt)

/** Keeps a statement's arrays, and the work of mapping its rows, short. */
const rowsAtOnce = 2_000

/** A plan made before an import would search an array once for every recipient, where it hashes these rows. */
function idsAmong(names: string[]): SQL {
  const ids = names.filter((name) => isId('rcp', name))
  return sql`select id from ${unnest('named', ids, { id: ['uuid', idDigits] })}`
}

/** Runs a query on the account's live recipients for each page of `wanted`. */
async function selectAmong<Wanted>(
  db: Database,
  sender: number,
  wanted: Wanted[],
  numbersOf: (some: Wanted[]) => SQL,
): Promise<SavedRecipient[]> {
  const found: SavedRecipient[] = []
  for (const some of inPages(wanted, rowsAtOnce)) {
    const numbers = sql`${number} in (${numbersOf(some)})`
    const rows = await db.select().from(savedRecipients).where(numbers)
    found.push(...rows.filter((row) => row.account === sender && !row.deletedAt))
  }
  return found
}

/** The account's live recipients that have these ids or external ids, by whichever was given. */
export async function savedRecipientsNamed(
  db: Database,
  sender: number,
  names: string[],
): Promise<Map<string, SavedRecipient>> {
  const found = await selectAmong(
    db,
    sender,
    [...new Set(names)],
    (some) => sql`
      select number from gateway.recipient where id in (${idsAmong(some)})
      union all select number from ${unnest('wanted', some, { name: ['text', (name) => name] })}, lateral (
        select number from gateway.recipient where account = ${sender} and external_id = wanted.name and deleted_at is null limit 1
      ) r`,
  )
  // An external id that looks like another recipient's id does not take its place.
  const byExternalId = found.flatMap((each) =>
    each.externalId && !isId('rcp', each.externalId) ? [[each.externalId, each] as const] : [],
  )
  return new Map([...byExternalId, ...found.map((each) => [each.id, each] as const)])
}

/** The account's live recipients that are paid to any of these accounts. */
export const savedRecipientsAt = (db: Database, sender: number, paid: RecipientAccount[]): Promise<SavedRecipient[]> =>
  selectAmong(
    db,
    sender,
    paid,
    (some) => sql`
      select number from ${unnest('wanted', some, { paid: ['text', (each) => JSON.stringify(each)] })}, lateral (
        select number from gateway.recipient
        where jsonb_hash(recipient -> 'account') = jsonb_hash(paid::jsonb) and account = ${sender}
          and recipient -> 'account' = paid::jsonb offset 0
      ) r`,
  )

/** The accounts that each of these saved recipients has had before. */
export async function formerAccountsOf(db: Database, ids: string[]): Promise<Map<string, RecipientAccount[]>> {
  if (ids.length === 0) return new Map()
  const rows = await db.execute<{ id: string; accounts: RecipientAccount[] }>(sql`
    select r.id, json_agg(former -> 'account') as accounts
    from gateway.recipient r join gateway.recipient_change c on c.recipient = r.number
    where r.id in (${idsAmong(ids)}) and former is not null group by r.id`)
  return new Map(rows.map(({ id, accounts }) => [idFromUuid('rcp', id), accounts]))
}

export const changesShownMax = 20

const creatorSql = (key: SQL): SQL<Creator> => sql`(
  select json_build_object('id', 'key_' || replace(k.id::text, '-', ''), 'name', k.name) from gateway.api_key k where k.id = ${key})`

const recordColumns = {
  ...getTableColumns(savedRecipients),
  accountId: sql<string>`(select 'acct_' || replace(a.id::text, '-', '') from gateway.account a where a.number = recipient.account)`,
  createdBy: creatorSql(sql`recipient.created_by`),
  changes: sql<AccountChange[]>`to_json(array(
    select json_build_object('at', changed_at, 'by', ${creatorSql(sql`changed_by`)}, 'formerRail', former_rail, 'former', former)
    from gateway.recipient_change c where c.recipient = recipient.number order by c.id desc limit ${changesShownMax}))`.mapWith(
    (changes: AccountChange[]) => changes.map((change) => ({ ...change, at: new Date(change.at) })),
  ),
}

export async function findRecipient(db: Database, id: string): Promise<RecipientRecord | undefined> {
  if (!isId('rcp', id)) return undefined
  return (await db.select(recordColumns).from(savedRecipients).where(eq(savedRecipients.id, id)))[0]
}

export interface RecipientFilter {
  account?: number
  externalId?: string
  /** Words of the name, in any order, case and accents. */
  name?: string
}

/** The live ones, newest first. */
export function listRecipients(
  db: Database,
  filter: RecipientFilter,
  { before, limit }: { before?: number; limit: number },
): Promise<RecipientRecord[]> {
  const { where, order } = narrowedBy([externalId, filter.externalId], [account, filter.account])
  const conditions = and(
    where,
    isLive,
    filter.name
      ? sql`(recipient.recipient ->> 'name') ~ all(${sql.param(wordPatterns(filter.name))}::text[])`
      : undefined,
    before === undefined ? undefined : lt(number, Math.min(before, 2 ** 31 - 1)),
  )
  return db
    .select(recordColumns)
    .from(savedRecipients)
    .where(conditions)
    .orderBy(...order, desc(number))
    .limit(limit)
}

/** What saving a recipient sets. */
export type RecipientFields = Pick<
  SavedRecipient,
  'id' | 'rail' | 'recipient' | 'externalId' | 'nameCheck' | 'nameCheckedAt'
>

/** Stores new recipients and changed ones. Each is then due to be screened, and a new account is noted as a change. */
export async function storeRecipients(
  tx: Database,
  sender: number,
  all: RecipientFields[],
  keyId: string,
  now: Date,
): Promise<void> {
  const [at, by] = [sql`${now.toISOString()}::timestamptz`, sql`${idDigits(keyId)}::uuid`]
  for (const some of inPages(all, rowsAtOnce)) {
    await tx.execute(sql`
      with given as (
        select * from ${unnest('given', some, {
          id: ['uuid', ({ id }) => idDigits(id)],
          rail: ['text', ({ rail }) => rail],
          payee: ['text', ({ recipient }) => JSON.stringify(recipient)],
          external_id: ['text', (each) => each.externalId],
          name_check: ['text', ({ nameCheck }) => nameCheck],
          checked_at: ['text', ({ nameCheckedAt }) => nameCheckedAt?.toISOString() ?? null],
        })}
      ), changes as (
        insert into gateway.recipient_change (recipient, changed_at, changed_by, former_rail, former)
        select r.number, ${at}, ${by}, r.rail, jsonb_build_object('name', r.recipient -> 'name', 'account', r.recipient -> 'account')
        from given, lateral (select * from gateway.recipient where id = given.id limit 1) r
        where r.recipient -> 'account' <> payee::jsonb -> 'account'
      )
      insert into gateway.recipient (id, account, rail, recipient, external_id, name_check, name_checked_at, created_by, created_at)
      select id, ${sender}, rail, payee::jsonb, external_id, name_check, checked_at::timestamptz, ${by}, ${at} from given
      on conflict (id) do update set rail = excluded.rail, recipient = excluded.recipient, external_id = excluded.external_id,
        name_check = excluded.name_check, name_checked_at = excluded.name_checked_at, list_version = 0`)
  }
}

/** False if it was deleted already. */
export async function markDeleted(tx: Database, id: string, now: Date): Promise<boolean> {
  const { count } = await tx
    .update(savedRecipients)
    .set({ deletedAt: now })
    .where(and(eq(savedRecipients.id, id), isLive))
  return count > 0
}

/** The live recipients that have not been screened against this version of the lists. They stay as they are until `db` ends. */
export const unscreenedRecipients = (db: Database, listVersion: number, limit: number): Promise<SavedRecipient[]> =>
  db
    .select()
    .from(savedRecipients)
    .where(and(isLive, lt(savedRecipients.listVersion, listVersion)))
    .orderBy(savedRecipients.listVersion)
    .limit(limit)
    .for('no key update', { skipLocked: true })

export const hasUnscreenedRecipients = async (db: Database, listVersion: number): Promise<boolean> =>
  (
    await db.execute(
      sql`select from gateway.recipient where deleted_at is null and list_version < ${listVersion} order by list_version limit 1`,
    )
  ).length > 0

export async function markScreened(tx: Database, ids: string[], listVersion: number): Promise<void> {
  await tx
    .update(savedRecipients)
    .set({ listVersion })
    .where(sql`${savedRecipients.id} = ${anyOf(ids.map(idDigits), 'uuid')}`)
}
