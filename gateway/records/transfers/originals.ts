// Finds the earlier transfers that a payment would repeat.
import { sql } from 'drizzle-orm'
import { unnest } from '../../../ledger/index.ts'
import type { Database } from '../../platform/database.ts'
import { idFromUuid } from '../../platform/ids.ts'
import type { Price } from '../../pricing/price.ts'
import { laterSharersMax, sharersMax, triesOf } from './lineage.ts'
import type { Recipient } from './transfer.ts'

export interface Payment {
  externalId: string | null
  recipient: Recipient
  price: Price
}

type Wanted = { account: number; payment: Payment }

export interface Originals {
  /** The id of the first transfer that each payment repeats. */
  originals: Map<Payment, string>
  /** Whether so many of the account's payments share this external id that it cannot stand for one of them. */
  isLabel(account: number, externalId: string | null): boolean
}

const keyOf = (account: number, externalId: string | null): string => `${account} ${externalId}`

/** The sequences of the account's transfers since `since` that have each external id, or null for a label. */
async function readSharers(db: Database, wanted: Wanted[], since: Date): Promise<Map<string, string[] | null>> {
  const ids = new Map<string, Wanted & { count: number }>()
  for (const each of wanted) {
    const key = keyOf(each.account, each.payment.externalId)
    ids.set(key, { ...each, count: (ids.get(key)?.count ?? 0) + 1 })
  }
  const rows = await db.execute<{ key: string; sequences: string[] }>(sql`
    select key, array_agg(sequence::text) as sequences from ${unnest('given', [...ids], {
      key: ['text', ([key]) => key],
      account: ['int', ([, { account }]) => account],
      external_id: ['text', ([, { payment }]) => payment.externalId],
    })}, lateral (
      select sequence from (
        select sequence, account from gateway.transfer
        where external_id = given.external_id and created_at > ${since.toISOString()} limit ${sharersMax}
      ) t where t.account = given.account limit ${laterSharersMax}
    ) sharer group by key`)
  const stored = new Map(rows.map(({ key, sequences }) => [key, sequences]))
  return new Map(
    [...ids].map(([key, { count }]) => {
      const sequences = stored.get(key) ?? []
      return [key, count + sequences.length > laterSharersMax ? null : sequences]
    }),
  )
}

/** An original was made since `since`, has the payment's external id and amount, and has not been or is not being unwound. */
export async function findOriginals(db: Database, wanted: Wanted[], since: Date): Promise<Originals> {
  if (wanted.length === 0) return { originals: new Map(), isLabel: () => false }
  const sharers = await readSharers(db, wanted, since)
  const isLabel: Originals['isLabel'] = (account, externalId) => sharers.get(keyOf(account, externalId)) === null
  // Transfers to the same account have an index of their own, so they are found however many share the id.
  const rows = await db.execute<{ n: number; id: string }>(sql`
    select n, original.id from ${unnest('given', [...wanted.entries()], {
      n: ['int', ([index]) => index],
      account: ['int', ([, { account }]) => account],
      external_id: ['text', ([, { payment }]) => payment.externalId],
      sharers: ['text', ([, { account, payment }]) => `{${sharers.get(keyOf(account, payment.externalId)) ?? ''}}`],
      paid_to: ['text', ([, { payment }]) => JSON.stringify(payment.recipient.account)],
      send: ['bigint', ([, { payment }]) => payment.price.send.amount],
      receive: ['bigint', ([, { payment }]) => payment.price.receive.amount],
      currency: ['text', ([, { payment }]) => payment.price.receive.currency],
    })}, lateral (
      select (select id from gateway.transfer where sequence = try) from (
        select * from (
          select * from gateway.transfer
          where external_id = given.external_id and jsonb_hash(recipient -> 'account') = jsonb_hash(paid_to::jsonb)
            and created_at > ${since.toISOString()} offset 0
        ) same where recipient -> 'account' = paid_to::jsonb
        union all select * from gateway.transfer where sequence = any(sharers::bigint[])
      ) t, lateral (${triesOf(sql`t.sequence`)}) tries
      where t.account = given.account
        and (t.send = given.send or (t.receive, t.receive_currency) = (given.receive, given.currency))
        and (
          select status in ('processing', 'in_review', 'completed') and details -> 'failure' is null
          from gateway.progress where sequence = try)
      order by try limit 1
    ) original`)
  const originals = new Map(rows.map(({ n, id }) => [wanted[n]?.payment as Payment, idFromUuid('tr', id)]))
  return { originals, isLabel }
}
