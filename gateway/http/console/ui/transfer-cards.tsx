/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { type RailRegistry, textFor } from '../../../../rails/index.ts'
import { type Case, caseId } from '../../../records/cases.ts'
import type { ScreeningRecord } from '../../../records/screenings.ts'
import type { Settlement } from '../../../records/settlements.ts'
import { type AttemptState, receiptOf } from '../../../records/transfers/payout.ts'
import type { TransferRecord } from '../../../records/transfers/read.ts'
import { Badge, Card, Empty, Facts } from './blocks.tsx'
import { SettlementBadge } from './explorer.tsx'
import { type Html, inWords } from './html.ts'
import { recipientFacts } from './rails.tsx'
import { Table } from './table.tsx'
import { Amount, eth, Link, Text, Time } from './values.tsx'

const decisionTones = { clear: 'good', review: 'warn', reject: 'bad' } as const

const caseLinks = (cases: Case[]): Html[] => cases.map((item) => <Link to="case" id={caseId(item)} />)

export const ScreeningCard = ({ screenings, cases }: { screenings: ScreeningRecord[]; cases: Case[] }): Html => (
  <Card title="Screening" aside={caseLinks(cases.filter(({ kind }) => kind === 'review'))}>
    {screenings.length === 0 && <Empty>No decision is recorded.</Empty>}
    {screenings.map(({ decision, reason, listVersion, matches, at }) => (
      <Facts
        facts={{
          Decision: <Badge tone={decisionTones[decision]}>{inWords(decision)}</Badge>,
          Reason: inWords(reason),
          Matches: matches?.map(({ party, name, entry_id }) => (
            <p>
              {inWords(party)}: <Text of={name} />, entry {entry_id}
            </p>
          )),
          List: listVersion === null ? 'None was loaded' : `Version ${listVersion}`,
          Decided: <Time at={at} />,
        }}
      />
    ))}
  </Card>
)

export function SettlementCard({
  transfer,
  settlements,
}: {
  transfer: TransferRecord
  settlements: Settlement[]
}): Html {
  const { settlement: current, gasShareWei } = transfer.progress
  return (
    <Card title="Settlement">
      {settlements.length === 0 && <Empty>Nothing has been sent on chain.</Empty>}
      {settlements.map(({ id, status, txHash, blockNumber, partnerAddress }) => (
        <Facts
          facts={{
            Transaction: (
              <>
                {txHash && <Link to="tx" id={txHash} />} <SettlementBadge status={status} />
              </>
            ),
            Block: blockNumber !== null && <Link to="block" id={blockNumber} />,
            Partner: partnerAddress && <a href={`/console/address/${partnerAddress}`}>{transfer.partner}</a>,
            Amount: id === current && <Amount of={transfer.usdc} />,
            'Gas share': id === current && gasShareWei !== null && <Amount of={eth(gasShareWei)} />,
          }}
        />
      ))}
    </Card>
  )
}

/** A payout that waits for a provider's float may have hundreds of attempts. */
const attemptsShownMax = 10

const attemptWords: Record<AttemptState, string> = {
  unsent: 'Turned away',
  sending: 'Being sent',
  unknown: 'Sent, with no answer yet',
  accepted: 'Accepted',
  conflict: 'Its key is another payment’s',
  paid: 'Paid',
  returned: 'Paid, and sent back',
  failed: 'Failed',
  rejected: 'Rejected',
  recalled: 'Recalled',
  abandoned: 'Given up by an operator',
}

export function PayoutCard({
  rails,
  transfer,
  cases,
}: {
  rails: RailRegistry
  transfer: TransferRecord
  cases: Case[]
}): Html {
  const { rail, recipient, reference, externalId, batchId, metadata, progress } = transfer
  const rules = rails.get(rail)
  const receipt = receiptOf(progress.payout)
  const sent = textFor(rules, recipient.name, reference)
  return (
    <Card title="Payout" aside={caseLinks(cases.filter(({ kind }) => kind !== 'review'))}>
      <Facts
        facts={{
          Rail: `${rules.title}, ${recipient.country}`,
          Provider: transfer.provider,
          Attempts:
            progress.attempts.length > 0 &&
            progress.attempts.slice(-attemptsShownMax).map(({ number, state, code, nativeCode }) => (
              <p>
                {number}. {attemptWords[state]}
                {code && [': ', inWords(code).toLowerCase(), ' (', <Text of={nativeCode ?? ''} />, ')']}
              </p>
            )),
          ...recipientFacts(rules, recipient),
          Reference: reference && <Text of={reference} />,
          'Name, as sent': sent.name === recipient.name ? null : <Text of={sent.name} />,
          'Reference, as sent': sent.reference === reference ? null : <Text of={sent.reference ?? 'None'} />,
          Receipt: receipt ? <Text of={receipt} /> : <span class="muted">None</span>,
          'External id': externalId && <Text of={externalId} />,
          Batch: batchId && <a href={`/console/batches/${batchId}`}>All its transfers</a>,
          Metadata: metadata && <Text of={JSON.stringify(metadata)} />,
        }}
      />
    </Card>
  )
}

export const TimelineCard = ({ transfer }: { transfer: TransferRecord }): Html => (
  <details class="card">
    <summary>Full timeline</summary>
    <Table
      label="Timeline"
      rows={transfer.timeline}
      columns={[
        ['Step', ({ step }) => inWords(step)],
        ['Event', ({ event }) => inWords(event)],
        ['Time', ({ at }) => <Time at={at} />, 'number'],
      ]}
    />
  </details>
)
