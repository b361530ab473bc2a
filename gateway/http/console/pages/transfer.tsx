/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { RailRegistry } from '../../../../rails/index.ts'
import { isReturnedByHand } from '../../../operations/returns.ts'
import type { Services } from '../../../operations/services.ts'
import { findAccount } from '../../../records/accounts.ts'
import { type Case, caseId, listCases } from '../../../records/cases.ts'
import { receivable } from '../../../records/chart.ts'
import { journalsOfTransfer } from '../../../records/journals.ts'
import { outstandingFor } from '../../../records/receivables.ts'
import { type Repayment, repaymentsOf } from '../../../records/repayments.ts'
import { screeningsOf } from '../../../records/screenings.ts'
import { type Settlement, settlementsOf } from '../../../records/settlements.ts'
import { findTransfer, latestTry, type TransferRecord } from '../../../records/transfers/read.ts'
import { isMoving, isPaidAndRefunded } from '../../../records/transfers/transfer.ts'
import { casesHiddenFrom, mayChange, mayRead } from '../../access.ts'
import { senderOfTransfer } from '../../documents.ts'
import { exportReceipt } from '../../export/receipt.tsx'
import { rolesTo } from '../../permissions.ts'
import type { ConsoleContext } from '../context.ts'
import { Card, Empty, Facts, Heading, LiveNote, Notice } from '../ui/blocks.tsx'
import { TravellingCard } from '../ui/details.tsx'
import { type Html, inWords } from '../ui/html.ts'
import { Journals } from '../ui/journals.tsx'
import { page } from '../ui/page.tsx'
import { PriceSum } from '../ui/price-sum.tsx'
import { RepaymentLine } from '../ui/repayments.tsx'
import { Saga } from '../ui/saga.tsx'
import { PayoutCard, ScreeningCard, SettlementCard, TimelineCard } from '../ui/transfer-cards.tsx'
import { Amount, Customer, eth, LedgerAccount, Link, StatusBadge, Text, Time, usdc } from '../ui/values.tsx'
import { Whereabouts } from '../ui/whereabouts.tsx'
import { missing } from './error.tsx'

export async function transferOf(context: ConsoleContext): Promise<TransferRecord> {
  const transfer = await findTransfer(context.var.services.db, context.req.param('id') ?? '')
  if (!transfer) throw missing('transfer')
  return transfer
}

export async function transferPage(
  context: ConsoleContext,
  services: Pick<Services, 'db' | 'keyring'>,
): Promise<Response> {
  const { caller } = context.var
  const { db, settings, now } = context.var.services
  const transfer = await transferOf(context)
  const { id, progress, recipient, createdAt } = transfer
  const { status } = progress
  const [journals, screenings, settlements, cases, sender, owed, repayments, latest] = await Promise.all([
    journalsOfTransfer(db, transfer),
    screeningsOf(db, transfer.sequence),
    settlementsOf(db, progress),
    listCases(db, { transferId: id, exceptKinds: casesHiddenFrom(caller) }, { limit: 50 }),
    findAccount(db, transfer.accountId),
    outstandingFor(db, id),
    repaymentsOf(db, id),
    latestTry(db, transfer),
  ])
  const openCases = cases.filter((item) => item.status === 'open')
  // A completed transfer can still be returned, and a refunded one repaid.
  const mayMove =
    isMoving(status) ||
    ['in_review', 'compensation_failed', 'completed'].includes(status) ||
    Boolean(owed) ||
    openCases.length > 0
  const mayCancel =
    (status === 'processing' || status === 'in_review') && !progress.cancel && !progress.failure && !progress.verdict
  const title = (
    <>
      Transfer to <Text of={recipient.name} /> <StatusBadge progress={progress} />
    </>
  )
  const note = (
    <>
      <span class="id whole">{id}</span> · <Time at={createdAt} />
      {transfer.createdBy && [' · by ', <Text of={transfer.createdBy.name} />]}
    </>
  )

  return page(
    context,
    {
      title: `${inWords(status)}: ${id}`,
      section: 'Transfers',
      revision: mayMove ? `${progress.revision} ${owed ?? ''} ${openCases.length}` : undefined,
    },
    <>
      <Heading title={title} note={note}>
        {status === 'completed' && (
          <a class="button quiet" href={`/console/transfers/${id}/receipt`}>
            Download the proof of payment
          </a>
        )}
        {(status === 'completed' || isReturnedByHand(progress)) && mayChange(caller, rolesTo.bookReturn) && (
          <a class="button quiet" href={`/console/transfers/${id}/return`}>
            {status === 'completed' ? 'Book a return' : 'Take the return back'}
          </a>
        )}
        {mayCancel && mayChange(caller, rolesTo.cancel) && (
          <a class="button quiet" href={`/console/transfers/${id}/cancel`}>
            Cancel the transfer
          </a>
        )}
      </Heading>
      <Whereabouts
        transfer={transfer}
        settings={settings}
        now={now()}
        isInSuspense={openCases.some(({ kind }) => kind === 'return_in_suspense')}
      />
      {failureNotice(transfer)}
      {latest.id !== id && (
        <Notice tone="neutral" title="This payment has had another try:">
          <Link to="transfer" id={latest.id} /> <StatusBadge progress={latest.progress} />
        </Notice>
      )}
      {openCases.map(caseNotice)}
      <div class="columns two">
        <Card
          title="Price"
          aside={['rejected', 'compensated', 'returned'].includes(status) && 'The fees were not kept'}
        >
          <PriceSum price={transfer} />
        </Card>
        <PartiesCard
          rails={settings.rails}
          transfer={transfer}
          senderName={sender?.name ?? transfer.accountId}
          owed={owed}
          repayments={repayments}
          settlements={settlements}
        />
      </div>
      <Card title="Steps" aside={mayMove && <LiveNote />}>
        <Saga transfer={transfer} />
      </Card>
      <div class="columns three">
        {mayRead(caller, rolesTo.seeMatches) && <ScreeningCard screenings={screenings} cases={cases} />}
        <SettlementCard transfer={transfer} settlements={settlements} />
        <PayoutCard rails={settings.rails} transfer={transfer} cases={cases} />
      </div>
      <TravellingCard transfer={transfer} sender={await senderOfTransfer(services, caller, transfer)} />
      <Card title="Journals">
        {journals.length > 0 ? (
          <Journals journals={journals} />
        ) : (
          <Empty>Nothing is posted before screening clears.</Empty>
        )}
      </Card>
      <TimelineCard transfer={transfer} />
    </>,
  )
}

/** The receipt is a download, because the console's content security policy would block its inline style. */
export async function downloadReceipt(context: ConsoleContext): Promise<Response> {
  const transfer = await transferOf(context)
  const receipt = await exportReceipt(context.var.services, transfer)
  receipt.headers.set('content-disposition', `attachment; filename="proof-of-payment-${transfer.id}.html"`)
  return receipt
}

function failureNotice({ progress }: TransferRecord): Child {
  const { failure } = progress
  // This notice says why the recipient was not paid, so it is left out if they were paid after all.
  if (!failure || isPaidAndRefunded(progress)) return null
  const { message, code, nativeCode } = failure
  return (
    <Notice tone="warn" title={message}>
      <code>{nativeCode ? `${code} (${nativeCode})` : code}</code>
    </Notice>
  )
}

const caseNotice = (item: Case): Html => (
  <Notice tone="warn" title="A case is open.">
    {item.summary} <Link to="case" id={caseId(item)} />
  </Notice>
)

interface PartiesProps {
  rails: RailRegistry
  transfer: TransferRecord
  senderName: string
  /** What the partner has yet to repay, if it was paid for a transfer that was then refunded. */
  owed: bigint | undefined
  repayments: Repayment[]
  settlements: Settlement[]
}

function gasLost({ progress: { gasShareWei } }: TransferRecord, settlements: Settlement[]): Child {
  const reverted = settlements.filter(({ status }) => status === 'reverted')
  const wei = reverted.reduce(
    (sum, { feeWei, sequences }) => sum + (feeWei ?? 0n) / BigInt(sequences.length),
    gasShareWei ?? 0n,
  )
  return wei > 0n && [<Amount of={eth(wei)} />, ' stays spent. The gateway bears it, not the sender.']
}

function PartiesCard({ rails, transfer, senderName, settlements, owed, repayments }: PartiesProps): Html {
  const { accountId, recipient, rail, partner, progress } = transfer
  const isRefunded = progress.status === 'compensated' || progress.status === 'returned'
  const debt = owed !== undefined && [
    owed > 0n ? [`${partner} has yet to repay `, <Amount of={usdc(owed)} />] : `${partner} owes nothing more for this`,
    '. See ',
    <LedgerAccount name={receivable(partner)} currency="USDC" />,
    repayments.toReversed().map((repayment) => <RepaymentLine of={repayment} />),
  ]
  return (
    <Card title="Parties">
      <Facts
        facts={{
          Sender: <Customer id={accountId} name={senderName} />,
          Recipient: [<Text of={recipient.name} />, `, by ${rails.titleOf(rail)}`],
          Partner: debt || partner,
          Gas: isRefunded && gasLost(transfer, settlements),
        }}
      />
    </Card>
  )
}
