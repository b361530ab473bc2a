/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { money } from '../../../../ledger/index.ts'
import type { AccountWithBalance } from '../../../records/accounts.ts'
import type { Case } from '../../../records/cases.ts'
import type { TransferRecord } from '../../../records/transfers/read.ts'
import type { Settings } from '../../../saga/settings.ts'
import { Badge, Facts } from './blocks.tsx'
import type { Html } from './html.ts'
import { recipientFacts } from './rails.tsx'
import { Amount, Customer, Link, StatusBadge, Text, Time } from './values.tsx'
import { reviewDeadline } from './whereabouts.tsx'

/** A case, with the transfer and the account that it is about, as they stand now. */
export interface CaseInContext {
  item: Case
  transfer?: TransferRecord
  account?: AccountWithBalance
}

/** Says so if the provider's final answer has overruled an operator's decision on a stuck payout. */
export function overruling({ item, transfer }: CaseInContext): string | undefined {
  const [decision, status] = [item.decisions.at(-1)?.decision, transfer?.progress.status]
  if (decision === 'refund' && (status === 'completed' || status === 'returned'))
    return 'The rail paid the recipient after all, so this refund was not made.'
  if (decision === 'paid' && status === 'compensated')
    return 'The rail said that it had not paid after all, so the sender was refunded.'
  return undefined
}

export function CaseBadge({ of }: { of: CaseInContext }): Html {
  if (overruling(of)) return <Badge tone="bad">Overruled</Badge>
  return of.item.status === 'open' ? <Badge tone="warn">Open</Badge> : <Badge tone="good">Resolved</Badge>
}

function transferFacts(transfer: TransferRecord, settings: Settings): Record<string, Child> {
  const { id, progress, send, receive, rail, recipient } = transfer
  const deadline = reviewDeadline(transfer, settings)
  return {
    Transfer: [<Link to="transfer" id={id} />, ' ', <StatusBadge progress={progress} />],
    'Decide by': deadline && <Time at={deadline} />,
    Sent: <Amount of={send} />,
    'To receive': <Amount of={receive} />,
    Recipient: <Text of={recipient.name} />,
    ...recipientFacts(settings.rails.get(rail), recipient),
  }
}

function accountFacts(account: AccountWithBalance, { kind }: Case): Record<string, Child> {
  const { id, name, currency, balance } = account
  const limit = (amount: bigint | null): Child =>
    kind === 'review' && amount !== null && <Amount of={money(amount, currency)} />
  return {
    Sender: [
      <Customer id={id} name={name} />,
      balance.frozen && [
        ' ',
        <Badge tone="bad">Frozen</Badge>,
        ' ',
        <a href={`/console/accounts/${id}/manage`}>Unfreeze it</a>,
      ],
    ],
    'Limit for one transfer': limit(account.perTransferMax),
    'Limit for a day': limit(account.perDayMax),
  }
}

export function CaseFacts({ of, settings }: { of: CaseInContext; settings: Settings }): Html {
  const { item, transfer, account } = of
  const isOnChain = item.kind === 'settlement_blocked'
  return (
    <Facts
      facts={{
        Opened: <Time at={item.createdAt} />,
        ...(account && accountFacts(account, item)),
        ...(transfer && transferFacts(transfer, settings)),
        'Operator’s wallet, for ETH': isOnChain && <Link to="address" id={settings.chain.operator} whole />,
        'Vault, for USDC': isOnChain && <Link to="address" id={settings.chain.vault} whole />,
      }}
    />
  )
}
