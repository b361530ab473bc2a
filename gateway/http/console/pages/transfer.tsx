/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { formatAmount, money } from '../../../../ledger/index.ts'
import { railRules } from '../../../../rails/index.ts'
import { delayMessages, outlookOf } from '../../../operations/delays.ts'
import { offeredRate, rateRoundedDown } from '../../../pricing/price.ts'
import { findAccount } from '../../../records/accounts.ts'
import { type Case, caseId, listCases } from '../../../records/cases.ts'
import { journalsOfTransfer } from '../../../records/journals.ts'
import { screeningsOf } from '../../../records/screenings.ts'
import { settlementsOf } from '../../../records/settlements.ts'
import { findTransfer, type TransferRecord } from '../../../records/transfers/read.ts'
import { isMoving, type Status } from '../../../records/transfers/transfer.ts'
import { casesHiddenFrom, mayRead } from '../../access.ts'
import { exportReceipt } from '../../export/receipt.tsx'
import { Card, Empty, Heading, Notice, Tile } from '../ui/blocks.tsx'
import { grouped, type Html, inWords } from '../ui/html.ts'
import { Journals } from '../ui/journals.tsx'
import { page } from '../ui/page.tsx'
import { Saga } from '../ui/saga.tsx'
import { PayoutCard, ScreeningCard, SettlementCard, TimelineCard } from '../ui/transfer-cards.tsx'
import { Amount, Link, StatusBadge, Text, Time } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'
import { missing } from './error.tsx'

const consequences: Partial<Record<Status, string>> = {
  compensating: 'Its steps are being undone, last first.',
  compensated: 'The sender has exactly what they had before, fees included.',
  compensation_failed: 'A reversal was refused, and waits for an operator.',
  rejected: 'No money moved.',
  returned: 'The whole amount, fees included, goes back to the sender.',
}

export async function transferPage(visit: Visit): Promise<Response> {
  const { caller } = visit.var
  const { db, settings, now } = visit.var.services
  const transfer = await findTransfer(db, visit.req.param('id') ?? '')
  if (!transfer) throw missing('transfer')
  const { id, progress, recipient, createdAt } = transfer
  const { status } = progress
  const [journals, screenings, settlements, cases, sender] = await Promise.all([
    journalsOfTransfer(db, transfer),
    screeningsOf(db, transfer.sequence),
    settlementsOf(db, progress),
    listCases(db, { transferId: id, exceptKinds: casesHiddenFrom(caller) }, { limit: 50 }),
    findAccount(db, transfer.accountId),
  ])
  const { delay } = outlookOf(transfer, settings, now())
  const isOpen = isMoving(status) || status === 'in_review' || status === 'compensation_failed'
  const title = (
    <>
      Transfer to <Text of={recipient.name} /> <StatusBadge status={status} />
    </>
  )
  const note = (
    <>
      <span class="id whole">{id}</span> · <Time at={createdAt} />
      {transfer.createdBy && [' · by ', <Text of={transfer.createdBy.name} />]}
    </>
  )

  return page(
    visit,
    { title: `${inWords(status)}: ${id}`, section: 'Transfers', revision: isOpen ? progress.revision : undefined },
    <>
      <Heading title={title} note={note}>
        {status === 'completed' && (
          <a class="button quiet" href={`/console/transfers/${id}/receipt`}>
            Download the proof of payment
          </a>
        )}
      </Heading>
      {failureNotice(transfer)}
      {delay && delay.code !== 'in_review' && (
        <Notice tone="warn" title="It is delayed.">
          {delayMessages[delay.code]}
        </Notice>
      )}
      {cases.filter((item) => item.status === 'open').map(caseNotice)}
      <Figures transfer={transfer} senderName={sender?.name ?? transfer.accountId} />
      <Card title="Steps" aside={isOpen && 'This page updates by itself'}>
        <Saga transfer={transfer} />
      </Card>
      <div class="columns three">
        {mayRead(caller, 'compliance') && <ScreeningCard screenings={screenings} cases={cases} />}
        <SettlementCard transfer={transfer} settlements={settlements} />
        <PayoutCard transfer={transfer} />
      </div>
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

/** As a download, because the console's content policy would block the page's own style. */
export async function downloadReceipt(visit: Visit): Promise<Response> {
  const transfer = await findTransfer(visit.var.services.db, visit.req.param('id') ?? '')
  if (!transfer) throw missing('transfer')
  const receipt = await exportReceipt(visit.var.services, transfer)
  receipt.headers.set('content-disposition', `attachment; filename="proof-of-payment-${transfer.id}.html"`)
  return receipt
}

function failureNotice({ progress: { status, failure } }: TransferRecord): Child {
  if (!failure) return null
  const { message, code, nativeCode } = failure
  return (
    <Notice tone="warn" title={message}>
      {consequences[status]} <code>{nativeCode ? `${code} (${nativeCode})` : code}</code>
    </Notice>
  )
}

const caseNotice = (item: Case): Html => (
  <Notice tone="warn" title="A case is open.">
    {item.summary} <Link to="case" id={caseId(item)} />
  </Notice>
)

function Figures({ transfer, senderName }: { transfer: TransferRecord; senderName: string }): Html {
  const { send, receive, principal, fees, rail, accountId, progress } = transfer
  const from = (
    <>
      from{' '}
      <a href={`/console/accounts/${accountId}`}>
        <Text of={senderName} />
      </a>
    </>
  )
  const rate = `at ${grouped(rateRoundedDown(offeredRate(transfer).toSignificantDigits(7)))} ${receive.currency} per ${send.currency}`
  const parts = `${formatAmount(fees.corridor)} corridor · ${formatAmount(fees.fxSpread)} FX spread · ${formatAmount(fees.network)} network`
  const isRefunded = ['rejected', 'compensated', 'returned'].includes(progress.status)
  const received = progress.status === 'completed' ? 'Received' : isRefunded ? 'Was to receive' : 'To receive'
  return (
    <div class="columns three">
      <Tile label="Sent" note={from}>
        <Amount of={send} />
      </Tile>
      <Tile label={isRefunded ? 'Fees, not kept' : 'Fees'} note={parts}>
        <Amount of={money(send.amount - principal.amount, send.currency)} />
      </Tile>
      <Tile label={received} note={`by ${railRules[rail].title}, ${rate}`}>
        <Amount of={receive} />
      </Tile>
    </div>
  )
}
