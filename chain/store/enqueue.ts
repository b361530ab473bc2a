import { sql } from 'drizzle-orm'
import type { Address } from 'viem'
import type { Database, SettlementCall } from '../chain.ts'
import { sequenceCeilingOf } from '../payments.ts'
import { transactions } from '../schema.ts'
import { readCursor } from './cursor.ts'

/** A try fails only when another process has taken the nonce, so some process always makes progress. */
const triesMax = 1_000

/**
 * Two processes may pick the same nonce. The unique index makes the second wait for the first to commit or roll
 * back, and then take the next nonce or that one, so there is never a gap.
 */
export async function enqueue(tx: Database, operator: Address, call: SettlementCall): Promise<number> {
  for (let tries = 0; tries < triesMax; tries++) {
    const [row] = await tx.execute<{ id: string }>(sql`
      insert into chain.transactions (operator, nonce, partner, data, gas_limit, sequence_ceiling)
      select operator,
             greatest(nonce, (select max(nonce) + 1 from chain.transactions
                              where status = 'open' and operator = ${operator})),
             ${call.partner}, ${sql.param(call.data, transactions.data)}::bytea,
             ${call.gasLimit.toString()}::bigint, ${sequenceCeilingOf(call.data)}::bigint
      from chain.cursor
      where operator = ${operator}
      on conflict do nothing
      returning id`)
    if (row) return Number(row.id)
    if ((await readCursor(tx))?.operator !== operator) {
      throw new Error(`The next nonce of ${operator} is not known yet: record an observation of the chain first.`)
    }
  }
  throw new Error(`Other processes took ${triesMax} nonces in a row. Try again.`)
}
