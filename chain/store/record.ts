import { sql } from 'drizzle-orm'
import type { Database, Observation } from '../chain.ts'
import { advanceCursor } from './cursor.ts'

/** Moves the cursor and closes transactions. Their hashes and fees are kept, and their bytes dropped. */
export async function record(tx: Database, { cursor, transactions, displaced }: Observation): Promise<boolean> {
  if (!(await advanceCursor(tx, cursor))) return false
  const mined = transactions
    .filter(({ id }) => id !== null)
    .map(({ id, reverted, hash, blockNumber, fee }) => ({
      id,
      status: reverted ? 'reverted' : 'success',
      hash,
      block: blockNumber,
      execution: fee.executionWei.toString(),
      l1: fee.l1Wei.toString(),
      operator: fee.operatorWei.toString(),
    }))
  const outcomes = [...mined, ...displaced.map((id) => ({ id, status: 'displaced' }))]
  if (outcomes.length === 0) return true
  await tx.execute(sql`
    with closed as (
      update chain.transactions t
      set status = o.status, data = null, mined_hash = o.hash, block_number = o.block,
          execution_wei = o.execution, l1_wei = o.l1, operator_wei = o.operator
      from json_to_recordset(${JSON.stringify(outcomes)}::text::json)
        as o (id bigint, status text, hash text, block bigint, execution numeric, l1 numeric, operator numeric)
      where t.id = o.id and t.status = 'open'
      returning t.id
    )
    update chain.attempts set raw = null where transaction_id = any (array(select id from closed))`)
  return true
}
