import { sql } from 'drizzle-orm'
import type { Currency } from '../../../ledger/index.ts'
import type { Purpose, RailName, SourceOfFunds } from '../../../rails/index.ts'
import { idFromUuid } from '../../platform/ids.ts'
import type { SendCurrency } from '../../pricing/price.ts'
import { priceFromRow } from '../price-columns.ts'
import { attemptsSql } from './attempts.ts'
import type { Attempt, PayoutState } from './payout.ts'
import type { StepName } from './timeline.ts'
import {
  type Progress,
  type ProgressDetails,
  progressWith,
  type Recipient,
  type Status,
  type Transfer,
  transferOf,
} from './transfer.ts'

// Drizzle's general row mapping would cost more than the query itself.

type ProgressRow = {
  sequence: string
  revision: number
  version: number
  status: Status
  step: StepName
  due_at: string | null
  settlement: string | null
  log_index: number | null
  gas_share_wei: string | null
  list_version: number | null
  attempts: Attempt[] | null
  payout: PayoutState['kind']
  receipt: string | null
  details: ProgressDetails | null
}

export type TransferRow = ProgressRow & {
  id: string
  account: number
  sender_revision: number
  purpose: Purpose | null
  source_of_funds: SourceOfFunds | null
  is_in_batch: boolean
  rail: RailName
  partner: string
  provider: string
  recipient: Recipient
  reference: string | null
  created_ms: number
  send_currency: SendCurrency
  receive_currency: Currency
} & Record<'send' | 'principal' | 'corridor_fee' | 'network_fee' | 'usdc' | 'receive', string>

/** For a query over `gateway.transfer t join gateway.progress p using (sequence)`. */
export const transferColumns = sql.raw(`
  sequence, t.id, t.account, t.rail, t.partner, t.provider, t.recipient, t.reference,
  t.sender_revision, t.purpose, t.source_of_funds,
  round(date_part('epoch', t.created_at) * 1000) as created_ms, t.batch_id is not null as is_in_batch,
  t.send, t.principal, t.corridor_fee, t.network_fee, t.usdc, t.receive, t.send_currency, t.receive_currency,
  p.revision, p.version, p.status, p.step, p.due_at, p.settlement, p.log_index, p.gas_share_wei,
  p.list_version, ${attemptsSql} as attempts, p.payout, p.receipt, p.details`)

const progressFromRow = (row: ProgressRow): Progress =>
  progressWith(
    {
      revision: row.revision,
      version: row.version,
      status: row.status,
      step: row.step,
      dueAt: row.due_at === null ? null : Number(row.due_at),
      settlement: row.settlement === null ? null : Number(row.settlement),
      logIndex: row.log_index,
      gasShareWei: row.gas_share_wei === null ? null : BigInt(row.gas_share_wei),
      listVersion: row.list_version,
      attempts: row.attempts ?? [],
      payout: { kind: row.payout, receipt: row.receipt ?? undefined },
    },
    row.details,
  )

export function transferFromRow(row: TransferRow): Transfer {
  const price = priceFromRow({
    send: BigInt(row.send),
    principal: BigInt(row.principal),
    corridorFee: BigInt(row.corridor_fee),
    networkFee: BigInt(row.network_fee),
    usdc: BigInt(row.usdc),
    receive: BigInt(row.receive),
    sendCurrency: row.send_currency,
    receiveCurrency: row.receive_currency,
  })
  const order = {
    sequence: Number(row.sequence),
    id: idFromUuid('tr', row.id),
    account: row.account,
    senderRevision: row.sender_revision,
    isInBatch: row.is_in_batch,
    rail: row.rail,
    partner: row.partner,
    provider: row.provider,
    recipient: row.recipient,
    reference: row.reference,
    purpose: row.purpose,
    sourceOfFunds: row.source_of_funds,
    createdAt: new Date(row.created_ms),
    ...price,
  }
  return transferOf(order, progressFromRow(row))
}
