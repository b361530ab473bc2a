/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { formatGwei } from 'viem'
import type { TransactionView } from '../../../../chain/index.ts'
import type { Settings } from '../../../saga/settings.ts'
import { Card, Empty, Facts } from './blocks.tsx'
import { NamedAddress } from './explorer.tsx'
import { grouped, type Html, inWords } from './html.ts'
import { Table } from './table.tsx'
import { Amount, eth, Link, Time, usdc } from './values.tsx'

interface Props {
  view: TransactionView
  settings: Settings
}

const levels = {
  latest: 'Latest: in a block, not yet on Ethereum',
  safe: 'Safe: posted to Ethereum',
  finalized: 'Finalized',
}

export const DetailsCard = ({ view: { status, block, from, to, nonce }, settings }: Props): Html => (
  <Card title="On the chain">
    <Facts
      facts={{
        Status: inWords(status),
        Block: block && <Link to="block" id={block.number} />,
        Mined: block && <Time at={block.time} />,
        Confirmation: block && levels[block.level],
        From: from && <NamedAddress settings={settings} address={from} />,
        To: to && <NamedAddress settings={settings} address={to} />,
        Nonce: nonce,
      }}
    />
  </Card>
)

export const FeeCard = ({ view: { fee, gasUsed, gasPrice } }: Props): Html => (
  <Card title="Fee by part" aside={fee && 'Execution is the gas used times its price'}>
    <Facts
      facts={{
        'Gas used': gasUsed !== null && grouped(gasUsed),
        'Gas price': gasPrice !== null && `${grouped(gasPrice)} wei, which is ${formatGwei(gasPrice)} gwei`,
      }}
    />
    {fee ? (
      <Table
        layout="stacked"
        label="Parts of the fee"
        rows={Object.entries({ Execution: fee.executionWei, 'L1 data': fee.l1Wei, 'Operator fee': fee.operatorWei })}
        columns={[
          ['Part', ([name]) => name],
          ['Paid', ([, wei]) => <Amount of={eth(wei)} />, 'number'],
        ]}
        totals={['Total', <Amount of={eth(fee.totalWei)} />]}
      />
    ) : (
      <Empty>The node reports no fee for it.</Empty>
    )}
  </Card>
)

export const UsdcLogsCard = ({ view, settings }: Props): Html => (
  <Card title="USDC Transfer logs">
    <Table
      label="Decoded USDC transfers"
      rows={view.usdcTransfers}
      empty="It moved no USDC."
      columns={[
        ['Log', ({ logIndex }) => logIndex],
        ['From', ({ from }) => <NamedAddress settings={settings} address={from} />],
        ['To', ({ to }) => <NamedAddress settings={settings} address={to} />],
        ['Amount', ({ amount }) => <Amount of={usdc(amount)} />, 'number'],
      ]}
      totals={['Total', '', '', <Amount of={usdc(view.usdcTransfers.reduce((sum, { amount }) => sum + amount, 0n))} />]}
    />
  </Card>
)

export const AttemptsCard = ({ view }: Props): Html => (
  <Card title="Attempts" aside="Each was signed for this nonce, and at most one is mined">
    <Table
      label="Signed attempts"
      rows={view.attempts}
      columns={[
        ['Hash', ({ hash }) => <Link to="tx" id={hash} />],
        [
          'Outcome',
          ({ hash }) => (hash === view.hash ? `${inWords(view.status)} (this page)` : view.block && 'Replaced'),
        ],
        ['Fee cap', ({ maxFeePerGas }) => `${formatGwei(maxFeePerGas)} gwei`, 'number'],
        ['Tip', ({ maxPriorityFeePerGas }) => `${formatGwei(maxPriorityFeePerGas)} gwei`, 'number'],
        ['Signed', ({ signedAt }) => <Time at={signedAt} />, 'number'],
      ]}
    />
  </Card>
)
