/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { type Address, isAddress } from 'viem'
import { type Agreement, agreementOf, type Comparison, type Figure } from '../../../operations/explorer/transactions.ts'
import type { Settlement, SettlementStatus } from '../../../records/settlements.ts'
import type { Settings } from '../../../saga/settings.ts'
import { explorerUrl } from '../../schemas/transfers.ts'
import { Badge, Notice, type Tone } from './blocks.tsx'
import { grouped, type Html, inWords } from './html.ts'
import { Table } from './table.tsx'
import { Amount, eth, Link, Time, usdc } from './values.tsx'

const agreements: Record<Agreement, [Tone, string]> = {
  match: ['good', 'Match'],
  mismatch: ['bad', 'Mismatch'],
  unbooked: ['busy', 'Not booked'],
  unchecked: ['neutral', 'Not checked'],
}

function VerdictBadge({ of }: { of: Comparison }): Html {
  const [tone, text] = agreements[agreementOf(of)]
  return <Badge tone={tone}>{text}</Badge>
}

function shown(figure: Figure | undefined): Child {
  if (figure === undefined || figure === null) return <span class="muted">{figure === null ? 'None' : '–'}</span>
  if (typeof figure === 'number') return grouped(figure)
  if (typeof figure === 'object') return <Amount of={figure} />
  return isAddress(figure, { strict: false }) ? <Link to="address" id={figure} /> : inWords(figure)
}

export const Comparisons = ({ of, rows }: { of: 'Figure' | 'Transfer'; rows: Comparison[] }): Html => (
  <Table
    layout="stacked comparisons"
    label={`${of}s on the chain and in the ledger`}
    rows={rows}
    empty="There is nothing to compare."
    columns={[
      [of, ({ name }) => (of === 'Transfer' ? <Link to="transfer" id={name} /> : name)],
      ['Chain', ({ chain }) => shown(chain), 'number'],
      ['Ledger', ({ ledger }) => shown(ledger), 'number'],
      ['Check', (row) => <VerdictBadge of={row} />, 'number'],
    ]}
  />
)

export const NodeDown = ({ reason }: { reason: string }): Html => (
  <Notice tone="warn" title="The chain’s node did not answer.">
    Only the ledger’s figures are shown, and none is checked. See that the node is running, then reload. {reason}
  </Notice>
)

/** Links to the chain's public explorer, if it has one, where the reader can check what we show. */
export function basescanLink(settings: Settings, kind: 'tx' | 'address' | 'block', id: string | number): Child {
  const href = explorerUrl(settings, kind, id)
  if (href.startsWith(`${settings.publicUrl}/console/`)) return null
  return (
    <a class="button quiet" href={href} rel="noreferrer">
      View on Basescan ↗
    </a>
  )
}

/** The addresses that the gateway knows, by what it calls them. */
export const knownAddresses = ({ chain, partners }: Settings): [name: string, address: Address][] => [
  ['Vault', chain.vault],
  ['Operator’s wallet', chain.operator],
  ['USDC contract', chain.usdc],
  ...Object.entries(partners).map(([name, address]): [string, Address] => [`Partner ${name}`, address]),
]

export const nameOf = (settings: Settings, address: string): string | undefined =>
  knownAddresses(settings).find(([, known]) => known.toLowerCase() === address.toLowerCase())?.[0]

export const NamedAddress = ({ settings, address }: { settings: Settings; address: string }): Html => (
  <>
    {nameOf(settings, address)} <Link to="address" id={address} />
  </>
)

const settlementTones: Record<SettlementStatus, Tone> = {
  lost: 'bad',
  sent: 'busy',
  confirmed: 'good',
  reverted: 'bad',
  displaced: 'warn',
  foreign: 'warn',
}

export const SettlementBadge = ({ status }: { status: SettlementStatus }): Html => (
  <Badge tone={settlementTones[status]}>{inWords(status)}</Badge>
)

export const SettlementTable = ({ rows }: { rows: Settlement[] }): Html => (
  <Table
    label="Table of settlements"
    rows={rows}
    empty="No settlements yet. One appears here as soon as a transfer goes on chain."
    columns={[
      ['Transaction', ({ txHash }) => (txHash ? <Link to="tx" id={txHash} /> : <span class="muted">Unconfirmed</span>)],
      ['Status', ({ status }) => <SettlementBadge status={status} />],
      ['Partner', ({ partner, partnerAddress: at }) => at && <a href={`/console/address/${at}`}>{partner ?? at}</a>],
      ['Block', ({ blockNumber }) => blockNumber !== null && <Link to="block" id={blockNumber} />, 'number'],
      ['Transfers', ({ sequences }) => grouped(sequences.length), 'number'],
      ['Amount', (row) => <Amount of={usdc(row.usdc)} />, 'number'],
      ['Fee', ({ feeWei }) => feeWei !== null && <Amount of={eth(feeWei)} />, 'number'],
      ['Sent', ({ createdAt }) => <Time at={createdAt} />, 'number'],
    ]}
  />
)
