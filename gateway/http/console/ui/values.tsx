/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { formatAmount, type Money, money } from '../../../../ledger/index.ts'
import { dayMs, shifted } from '../../../platform/calendar.ts'
import { isPaidAndRefunded, type Progress, type Status } from '../../../records/transfers/transfer.ts'
import { Badge, type Tone } from './blocks.tsx'
import { counted, grouped, type Html, inWords, shortened } from './html.ts'

export const usdc = (millionths: bigint): Money => money(millionths, 'USDC')
export const eth = (wei: bigint): Money => money(wei, 'ETH')

export const Amount = ({ of }: { of: Money }): Html => (
  <span class="amount">
    {grouped(formatAmount(of)).replace('-', '−')} <span class="unit">{of.currency}</span>
  </span>
)

export const Time = ({ at }: { at: Date }): Html => (
  <time datetime={at.toISOString()} title={at.toISOString()}>
    {at.toISOString().slice(0, 19).replace('T', ' ')} <span class="muted">UTC</span>
  </time>
)

/** Users' text, isolated so that a right-to-left mark in it cannot reorder the figures around it. */
export const Text = ({ of }: { of: string }): Html => <bdi>{of}</bdi>

const linkPaths = {
  transfer: 'transfers',
  account: 'accounts',
  recipient: 'recipients',
  batch: 'batches',
  draft: 'drafts',
  case: 'cases',
  journal: 'journals',
  tx: 'tx',
  address: 'address',
  block: 'block',
}

export type Linked = keyof typeof linkPaths

export const pathTo = (to: Linked, id: string | number): string => `/console/${linkPaths[to]}/${id}`

export const Link = ({ to, id, whole }: { to: Linked; id: string | number; whole?: true }): Html => (
  <a class={whole ? 'id whole' : 'id'} href={pathTo(to, id)} title={String(id)}>
    {whole ? id : shortened(String(id))}
  </a>
)

export const Customer = ({ id, name }: { id: string; name: string }): Html => (
  <a href={pathTo('account', id)}>
    <Text of={name} />
  </a>
)

interface LedgerAccountProps {
  name: string
  currency: string
  /** The link leads to the account's statement as of this time. */
  asOf?: Date
  /** Customers' names, by their ledger account. */
  customerNames?: Map<string, string>
}

export function LedgerAccount({ name, currency, asOf, customerNames }: LedgerAccountProps): Html {
  const [, customer] = /:(acct_\w+)$/.exec(name) ?? []
  const until = asOf && { until: shifted(asOf, 1).toISOString() }
  const statement = `/console/ledger/statement?${new URLSearchParams({ account: name, currency, ...until })}`
  const customerName = customerNames?.get(name)
  return (
    <>
      <a class="account" href={customer && !asOf ? `/console/accounts/${customer}` : statement}>
        {shortened(name)}
      </a>
      {customerName && [' ', <Text of={customerName} />]}
    </>
  )
}

const statusTones: Record<Status, Tone> = {
  processing: 'busy',
  in_review: 'warn',
  compensating: 'busy',
  completed: 'good',
  rejected: 'bad',
  compensated: 'neutral',
  compensation_failed: 'bad',
  returned: 'warn',
}

/** A refunded transfer whose recipient was paid too is marked as such, since its status alone would hide that. */
export const StatusBadge = ({ progress }: { progress: Progress }): Html =>
  isPaidAndRefunded(progress) ? (
    <Badge tone="bad">Paid and refunded</Badge>
  ) : (
    <Badge tone={statusTones[progress.status]}>{inWords(progress.status)}</Badge>
  )

const units = { day: dayMs, hour: 3_600_000, minute: 60_000, second: 1_000 }

export function age(since: Date, now: Date): string {
  const ms = Math.max(now.getTime() - since.getTime(), 0)
  const [unit, unitMs] = Object.entries(units).find(([, each]) => ms >= each) ?? ['second', units.second]
  return counted(Math.floor(ms / unitMs), unit)
}
