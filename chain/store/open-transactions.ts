import { and, desc, eq, gte, inArray, sql } from 'drizzle-orm'
import type { Address, Hash, Hex } from 'viem'
import type { Database } from '../chain.ts'
import { attempts, transactions } from '../schema.ts'

export type Attempt = Omit<typeof attempts.$inferSelect, 'raw'>

export interface OpenTransaction {
  id: number
  operator: Address
  nonce: number
  partner: Address
  gasLimit: bigint
  sequenceCeiling: number
  dataBytes: number
  /** Newest first. */
  attempts: Attempt[]
}

const attemptColumns = {
  transactionId: attempts.transactionId,
  number: attempts.number,
  hash: attempts.hash,
  maxFeePerGas: attempts.maxFeePerGas,
  maxPriorityFeePerGas: attempts.maxPriorityFeePerGas,
  signedAt: attempts.signedAt,
  signedAtBlock: attempts.signedAtBlock,
}

/** The open transactions in order of nonce, without their calldata, which most rounds do not need. */
export async function readOpen(db: Database): Promise<OpenTransaction[]> {
  const { id, operator, nonce, partner, gasLimit, sequenceCeiling, data } = transactions
  const dataBytes = sql<number>`octet_length(${data})`
  const rows = await db
    .select({ id, operator, nonce, partner, gasLimit, sequenceCeiling, dataBytes, attempt: attemptColumns })
    .from(transactions)
    .leftJoin(attempts, eq(attempts.transactionId, id))
    .where(sql`${transactions.status} = 'open'`)
    .orderBy(nonce, desc(attempts.number))
  const open = new Map<number, OpenTransaction>()
  for (const { attempt, ...row } of rows) {
    if (!open.has(row.id)) open.set(row.id, { ...row, attempts: [] })
    if (attempt) open.get(row.id)?.attempts.push(attempt)
  }
  return [...open.values()]
}

/** Calldata by transaction id. A transaction that has been closed meanwhile is left out. */
export async function readCalldata(db: Database, ids: number[]): Promise<Map<number, Hex>> {
  if (ids.length === 0) return new Map()
  const { id, data } = transactions
  const rows = await db.select({ id, data }).from(transactions).where(inArray(id, ids))
  return new Map(rows.flatMap((row) => (row.data ? [[row.id, row.data]] : [])))
}

/** The calldata of the operator's open transactions with this nonce or a higher one. */
export async function readCalldataFrom(db: Database, operator: Address, nonce: number): Promise<Hex[]> {
  const rows = await db
    .select({ data: transactions.data })
    .from(transactions)
    .where(
      and(sql`${transactions.status} = 'open'`, eq(transactions.operator, operator), gte(transactions.nonce, nonce)),
    )
  return rows.flatMap(({ data }) => data ?? [])
}

/** Null if the transaction has been closed meanwhile. */
export async function readRaw(db: Database, { transactionId, number }: Attempt): Promise<Hex | null> {
  const [row] = await db
    .select({ raw: attempts.raw })
    .from(attempts)
    .where(and(eq(attempts.transactionId, transactionId), eq(attempts.number, number)))
  return row?.raw ?? null
}

/** False if another process has stored this attempt's number or closed the transaction: then it must not be sent. */
export async function storeAttempt(db: Database, attempt: Attempt, raw: Hex): Promise<boolean> {
  const stored = await db.execute(sql`
    insert into chain.attempts
      (transaction_id, number, hash, raw, max_fee_per_gas, max_priority_fee_per_gas, signed_at, signed_at_block)
    select id, ${attempt.number}::int, ${attempt.hash}, ${sql.param(raw, attempts.raw)}::bytea,
           ${attempt.maxFeePerGas.toString()}::numeric, ${attempt.maxPriorityFeePerGas.toString()}::numeric,
           ${attempt.signedAt.toISOString()}::timestamptz, ${attempt.signedAtBlock}::bigint
    from chain.transactions
    where id = ${attempt.transactionId} and status = 'open'
    for share
    on conflict do nothing
    returning number`)
  return stored.length === 1
}

export type SignedTransaction = Pick<typeof transactions.$inferSelect, 'id' | 'operator' | 'nonce' | 'status'> & {
  minedHash: Hash | null
  /** Oldest first. */
  attempts: Attempt[]
}

/** The transaction, open or closed, of which `hash` is an attempt. */
export async function findSigned(db: Database, hash: Hash): Promise<SignedTransaction | null> {
  const { id, operator, nonce, status, minedHash } = transactions
  const [row] = await db
    .select({ id, operator, nonce, status, minedHash })
    .from(attempts)
    .innerJoin(transactions, eq(attempts.transactionId, id))
    .where(eq(attempts.hash, hash))
    .orderBy(desc(id))
  if (!row) return null
  const all = db.select(attemptColumns).from(attempts).where(eq(attempts.transactionId, row.id))
  return { ...row, attempts: await all.orderBy(attempts.number) }
}
