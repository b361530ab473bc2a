/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { isHash } from 'viem'
import type { TransactionView } from '../../../../chain/index.ts'
import {
  agreementOf,
  type Comparison,
  comparePayments,
  compareTransaction,
  readBothSides,
} from '../../../operations/explorer/transactions.ts'
import type { Services } from '../../../operations/services.ts'
import type { ConsoleContext } from '../context.ts'
import { Card, Heading, Notice } from '../ui/blocks.tsx'
import { basescanLink, Comparisons, NodeDown } from '../ui/explorer.tsx'
import { counted, shortened } from '../ui/html.ts'
import { Journals } from '../ui/journals.tsx'
import { page } from '../ui/page.tsx'
import { repaidCard } from '../ui/repayments.tsx'
import { AttemptsCard, DetailsCard, FeeCard, UsdcLogsCard } from '../ui/transaction-cards.tsx'
import { Link } from '../ui/values.tsx'
import { missing } from './error.tsx'

export async function transactionPage(
  context: ConsoleContext,
  services: Pick<Services, 'db' | 'chain' | 'chart' | 'settings'>,
): Promise<Response> {
  const { settings } = services
  const hash = context.req.param('id')?.toLowerCase() ?? ''
  if (!isHash(hash)) throw missing('transaction')
  const { answer, view, booked } = await readBothSides(services, hash)
  if (view?.status === 'not_found' && !booked.settlement && booked.journals.length === 0)
    throw missing('transaction on the chain or in the ledger')

  // The books record the attempt that was mined, so an attempt that was replaced is not compared with them.
  const bookedHash = booked.settlement?.txHash
  const isSuperseded = view?.status === 'replaced' && bookedHash !== hash
  const figures = isSuperseded ? [] : compareTransaction(view, booked, settings)
  const payments = isSuperseded ? [] : comparePayments(view, booked)
  const summary = isSuperseded ? superseded(bookedHash) : view && summaryOf(view, [...figures, ...payments])

  return page(
    context,
    { title: `Transaction ${shortened(hash)}`, section: 'Explorer' },
    <>
      <Heading title="Transaction" note={<span class="id whole">{hash}</span>}>
        {basescanLink(settings, 'tx', hash)}
      </Heading>
      {answer.kind === 'silent' ? <NodeDown reason={answer.reason} /> : summary}
      {view?.status === 'reverted' && (
        <Notice tone="warn" title="It reverted.">
          It paid nobody, and its fee stays spent.
        </Notice>
      )}
      {figures.length > 0 && (
        <Card title="Chain against ledger" aside={view && 'Read from the node just now'}>
          <Comparisons of="Figure" rows={figures} />
        </Card>
      )}
      {view && (
        <>
          <div class="columns two">
            <DetailsCard view={view} settings={settings} />
            <FeeCard view={view} settings={settings} />
          </div>
          <UsdcLogsCard view={view} settings={settings} />
          {view.attempts.length > 1 && <AttemptsCard view={view} settings={settings} />}
        </>
      )}
      {!isSuperseded && booked.journals.length > 0 && (
        <Card title="Journals">
          <Journals journals={booked.journals} />
        </Card>
      )}
      {await repaidCard(context, hash)}
      {payments.length > 0 && (
        <Card title="Settled logs" aside="Each beside its transfer’s settle journal">
          <Comparisons of="Transfer" rows={payments} />
        </Card>
      )}
    </>,
  )
}

const superseded = (minedHash: string | null | undefined): Child => (
  <Notice tone="neutral" title="This attempt was replaced, and moved nothing.">
    Another transaction took its nonce. {minedHash && <Link to="tx" id={minedHash} />}
  </Notice>
)

function summaryOf(view: TransactionView, comparisons: Comparison[]): Child {
  const agreements = comparisons.map(agreementOf)
  const mismatches = agreements.filter((verdict) => verdict === 'mismatch').length
  if (agreements.length === 0) return <Notice tone="neutral" title="No journal names this transaction." />
  if (mismatches > 0) {
    return (
      <Notice tone="bad" title={`The chain and the ledger differ in ${counted(mismatches, 'figure')}.`}>
        {!view.block && 'The node has no such transaction in a block. It may be behind, or the block may be lost. '}
        See <a href="/console/reconciliation">reconciliation</a> and the <a href="/console/cases">open cases</a>.
      </Notice>
    )
  }
  if (agreements.includes('unbooked')) {
    return (
      <Notice tone="busy" title="This transaction is not booked.">
        The gateway books a transaction once it is confirmed. Those from before the books were opened are in the opening
        balance.
      </Notice>
    )
  }
  if (agreements.includes('unchecked'))
    return <Notice tone="warn" title="The node left out a figure. The rest match." />
  return <Notice tone="good" title="The chain and the ledger agree on every figure." />
}
