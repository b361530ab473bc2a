import { bigint, text } from 'drizzle-orm/pg-core'
import { type Currency, money } from '../../ledger/money.ts'
import type { Price, SendCurrency } from '../pricing/price.ts'

/** A price as quotes and transfers store it. */
export interface PriceRow {
  send: bigint
  principal: bigint
  corridorFee: bigint
  networkFee: bigint
  usdc: bigint
  receive: bigint
  sendCurrency: SendCurrency
  receiveCurrency: Currency
}

export const priceColumns = {
  send: bigint({ mode: 'bigint' }).notNull(),
  principal: bigint({ mode: 'bigint' }).notNull(),
  corridorFee: bigint('corridor_fee', { mode: 'bigint' }).notNull(),
  networkFee: bigint('network_fee', { mode: 'bigint' }).notNull(),
  usdc: bigint({ mode: 'bigint' }).notNull(),
  receive: bigint({ mode: 'bigint' }).notNull(),
  sendCurrency: text('send_currency').$type<SendCurrency>().notNull(),
  receiveCurrency: text('receive_currency').$type<Currency>().notNull(),
}

export const priceFromRow = (row: PriceRow): Price => ({
  send: money(row.send, row.sendCurrency),
  principal: money(row.principal, row.sendCurrency),
  fees: {
    corridor: money(row.corridorFee, row.sendCurrency),
    network: money(row.networkFee, row.sendCurrency),
    fxSpread: money(row.send - row.principal - row.corridorFee - row.networkFee, row.sendCurrency),
  },
  usdc: money(row.usdc, 'USDC'),
  receive: money(row.receive, row.receiveCurrency),
})

export const priceToRow = ({ send, principal, fees, usdc, receive }: Price): PriceRow => ({
  send: send.amount,
  principal: principal.amount,
  corridorFee: fees.corridor.amount,
  networkFee: fees.network.amount,
  usdc: usdc.amount,
  receive: receive.amount,
  sendCurrency: send.currency as SendCurrency,
  receiveCurrency: receive.currency,
})
