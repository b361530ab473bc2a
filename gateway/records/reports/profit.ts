import { sql } from 'drizzle-orm'
import type { Chart } from '../../../ledger/index.ts'
import type { RailName } from '../../../rails/index.ts'
import type { Database } from '../../platform/database.ts'
import type { SendCurrency } from '../../pricing/price.ts'
import { gasSpent } from '../chart.ts'

/** Fees are those of completed transfers, since any other's are refunded or may yet be. Gas is never refunded. */
export interface CorridorProfit {
  rail: RailName
  currency: SendCurrency
  completed: number
  sent: bigint
  corridorFees: bigint
  fxSpread: bigint
  networkFees: bigint
  gasWei: bigint
}

export interface Span {
  from?: Date
  to?: Date
}

type Row = Pick<CorridorProfit, 'rail' | 'currency' | 'completed'> &
  Record<'sent' | 'principal' | 'corridor' | 'network' | 'gas', string | null>

const bounds = ({ from, to }: Span): [string, string] => [
  from?.toISOString() ?? '-infinity',
  to?.toISOString() ?? 'infinity',
]

export async function profitByCorridor(db: Database, span: Span): Promise<CorridorProfit[]> {
  const [from, to] = bounds(span)
  const kept = sql`filter (where status = 'completed')`
  const rows = await db.execute<Row>(sql`
    select rail, send_currency as currency, (count(*) ${kept})::int as completed,
      sum(send) ${kept} as sent, sum(principal) ${kept} as principal,
      sum(corridor_fee) ${kept} as corridor, sum(network_fee) ${kept} as network, sum(gas_share_wei) as gas
    from gateway.transfer join gateway.progress using (sequence)
    where created_at >= ${from}::text::timestamptz and created_at < ${to}::text::timestamptz
    group by rail, send_currency order by send_currency, sent desc nulls last`)
  return rows.map(({ rail, currency, completed, ...sums }) => {
    const of = (name: keyof typeof sums): bigint => BigInt(sums[name] ?? 0)
    return {
      rail,
      currency,
      completed,
      sent: of('sent'),
      corridorFees: of('corridor'),
      fxSpread: of('sent') - of('principal') - of('corridor') - of('network'),
      networkFees: of('network'),
      gasWei: of('gas'),
    }
  })
}

/** All the gas in the ledger, with that of reverted transactions, which no transfer has a share of. */
export async function gasBookedWei(db: Database, chart: Chart, span: Span): Promise<bigint> {
  const [from, to] = bounds(span)
  const [row] = await db.execute<{ wei: string | null }>(sql`
    select sum(amount) as wei from ledger.movement where account = ${chart(gasSpent, 'ETH')}
      and posted_at >= ${from}::text::timestamptz and posted_at < ${to}::text::timestamptz`)
  return BigInt(row?.wei ?? 0)
}
