/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { Decimal } from 'decimal.js'
import type { Child } from 'hono/jsx'
import { formatAmount, money } from '../../../../ledger/index.ts'
import { offeredRate, type Price } from '../../../pricing/price.ts'
import { grouped, type Html } from './html.ts'
import { Amount } from './values.tsx'

/**
 * The rate, rounded up and with three more digits than the amount received, so that multiplying by it gives that
 * amount.
 */
const checkableRate = (price: Price): string =>
  offeredRate(price)
    .toSignificantDigits(String(price.receive.amount).length + 3, Decimal.ROUND_UP)
    .toFixed()

/**
 * The sum from what is sent to what arrives, which a reader can check. The spread is part of the rate, and has no line
 * of its own.
 */
export function PriceSum({ price }: { price: Price }): Html {
  const { send, fees, receive } = price
  const converted = money(send.amount - fees.corridor.amount - fees.network.amount, send.currency)
  const spread =
    fees.fxSpread.amount > 0n ? `, which includes a spread of ${formatAmount(fees.fxSpread)} ${send.currency}` : ''
  const lines: [string, Child][] = [
    ['Sent', <Amount of={send} />],
    ['− Corridor fee', <Amount of={fees.corridor} />],
    ['− Network fee', <Amount of={fees.network} />],
    ['= Converted', <Amount of={converted} />],
    [`× Rate${spread}`, grouped(checkableRate(price))],
    ['= For the recipient', <Amount of={receive} />],
  ]
  return (
    <dl class="sum">
      {lines.map(([name, value]) => (
        <div>
          <dt>{name}</dt> <dd>{value}</dd>
        </div>
      ))}
    </dl>
  )
}
