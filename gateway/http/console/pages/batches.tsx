/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { z } from 'zod'
import { allResults } from '../../../operations/batch-results.ts'
import { moneyOf } from '../../../operations/drafts/approve.ts'
import type { DraftContext, DraftServices } from '../../../operations/drafts/create.ts'
import { repeatBatch } from '../../../operations/drafts/repeat.ts'
import { retryBatch } from '../../../operations/drafts/retry.ts'
import type { Services } from '../../../operations/services.ts'
import type { Database } from '../../../platform/database.ts'
import type { Problem } from '../../../platform/problem.ts'
import {
  type Batch,
  type Counts,
  countBatch,
  countOpen,
  findBatch,
  listBatches,
  sequencesOfBatch,
  sequencesWithStatus,
} from '../../../records/batches.ts'
import { blockedRefunds, refundsInSuspense } from '../../../records/cases.ts'
import { listDrafts } from '../../../records/drafts.ts'
import type { Created } from '../../../records/requests.ts'
import { countRetried, stopKinds } from '../../../records/transfers/lineage.ts'
import { statuses } from '../../../records/transfers/transfer.ts'
import { mayChange, senderFor } from '../../access.ts'
import { exportResults } from '../../export/batch-results.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { repeatBody } from '../../schemas/drafts.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, idempotencyOf, readQuery } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { RepeatForm, Results, RetryForm } from '../ui/batch-cards.tsx'
import { Badge, Card, Heading, LiveNote, Notice, Tabs, Tile } from '../ui/blocks.tsx'
import { DraftBadge, titleOf } from '../ui/draft-cards.tsx'
import { refusalNotice } from '../ui/fields.tsx'
import { counted, grouped, type Html, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Amount, Customer, Link, Text, Time } from '../ui/values.tsx'
import { missing } from './error.tsx'

const draftsShownMax = 200

/** How many of a batch's payments have each outcome, counting each payment's latest retry. */
type Outcomes = Record<'paid' | 'open' | 'unpaid', number>

async function outcomesOf(db: Database, batch: Batch, counts: Counts): Promise<Outcomes> {
  const failed = counts.rejected + counts.compensated + counts.returned
  const { paid, open } = failed > 0 ? await countRetried(db, batch) : { paid: 0, open: 0 }
  return { paid: counts.completed + paid, open: countOpen(counts) + open, unpaid: failed - paid - open }
}

function Progress({ open, unpaid }: Outcomes): Html {
  if (open > 0) return <Badge tone="busy">{grouped(open)} to go</Badge>
  return unpaid > 0 ? <Badge tone="warn">{grouped(unpaid)} not paid</Badge> : <Badge tone="good">All paid</Badge>
}

export async function batchesPage(context: ConsoleContext): Promise<Response> {
  const { db } = context.var.services
  const drafts = await listDrafts(db, { status: 'open' }, { limit: draftsShownMax })
  const { rows, pager } = await paged(
    context,
    (range) => listBatches(db, {}, range),
    (batch) => batch.firstSequence,
  )
  const sent: (Batch & { outcomes: Outcomes })[] = []
  for (const batch of rows) sent.push({ ...batch, outcomes: await outcomesOf(db, batch, batch.counts) })
  return page(
    context,
    { title: 'Batches', section: 'Batches' },
    <>
      <Heading title="Batches" note="Newest first">
        {mayChange(context.var.caller, rolesTo.makeDraft) && (
          <a class="button" href="/console/drafts/new">
            Upload a payroll
          </a>
        )}
      </Heading>
      {drafts.length > 0 && (
        <Card title="Drafts" aside="No money has moved">
          <Table
            label="Table of drafts"
            rows={drafts}
            columns={[
              [
                'Draft',
                (draft) => (
                  <a href={`/console/drafts/${draft.id}`}>
                    <Text of={titleOf(draft)} />
                  </a>
                ),
              ],
              ['Status', ({ status }) => <DraftBadge status={status} />],
              ['Total', ({ totals }) => <Amount of={moneyOf(totals.send)} />, 'number'],
              ['Rows', ({ rowCount }) => grouped(rowCount), 'number'],
              ['From', ({ accountName }) => <Text of={accountName} />],
              ['Made', ({ createdAt }) => <Time at={createdAt} />, 'number'],
            ]}
          />
        </Card>
      )}
      <Card title="Sent">
        <Table
          label="Table of batches"
          rows={sent}
          empty="No batch has been sent yet."
          columns={[
            [
              'Batch',
              ({ id, name }) =>
                name ? (
                  <a href={`/console/batches/${id}`}>
                    <Text of={name} />
                  </a>
                ) : (
                  <Link to="batch" id={id} />
                ),
            ],
            ['Status', ({ outcomes }) => <Progress {...outcomes} />],
            ['Total', ({ totalSend }) => <Amount of={totalSend} />, 'number'],
            ['Payments', ({ size }) => grouped(size), 'number'],
            ['From', ({ accountName }) => <Text of={accountName} />],
            ['Accepted', ({ createdAt }) => <Time at={createdAt} />, 'number'],
          ]}
        />
        {pager}
      </Card>
    </>,
  )
}

export async function batchOf(context: ConsoleContext): Promise<Batch> {
  const batch = await findBatch(context.var.services.db, context.req.param('id') ?? '')
  if (!batch) throw missing('batch')
  return batch
}

export const downloadResults = async (context: ConsoleContext): Promise<Response> =>
  exportResults(context.var.services, context, await batchOf(context))

type MakeDraft = (services: DraftServices, batch: Batch, form: Form, context: DraftContext) => Promise<Created>

/** Answers a form that makes a draft of a batch. */
const submitDraft =
  (title: string, make: MakeDraft) =>
  async (context: ConsoleContext, services: DraftServices & Pick<Services, 'senders'>): Promise<Response> => {
    const { caller } = context.var
    const batch = await batchOf(context)
    const sender = await senderFor(services, caller, batch.accountId)
    async function act(form: Form): Promise<Flash> {
      const { id } = await make(services, batch, form, { sender, actor: caller, idempotency: idempotencyOf(form) })
      return { to: `/console/drafts/${id}`, title }
    }
    return submit(context, act, (_, problem) => batchPage(context, problem))
  }

export const submitRetry = submitDraft('A draft was made of what was not paid.', (services, batch, form, context) =>
  retryBatch(services, batch, { include: stopKinds.filter((kind) => form[kind]) }, context),
)

export const submitRepeat = submitDraft(
  'A draft was made of the same payments.',
  (services, batch, { once: _, ...form }, context) => {
    const body = validate(repeatBody, form)
    return repeatBatch(services, batch, { ...body, sourceOfFunds: body.source_of_funds }, context)
  },
)

export async function batchPage(context: ConsoleContext, problem?: Problem): Promise<Response> {
  const { db } = context.var.services
  const batch = await batchOf(context)
  const { id, size, name, draftId } = batch
  const path = `/console/batches/${id}`
  const { status } = readQuery(context, { status: z.enum(statuses).optional() })
  const counts = await countBatch(db, batch)
  const outcomes = await outcomesOf(db, batch, counts)
  const { paid, open, unpaid } = outcomes
  const { firstSequence: first } = batch
  const countHere = (all: Set<number>): number => [...all].filter((each) => each >= first && each < first + size).length
  const [inSuspense, withheld] = [countHere(await refundsInSuspense(db)), countHere(await blockedRefunds(db))]
  const refunding = counts.compensating + counts.compensation_failed
  const { rows: sequences, pager } = await paged(
    context,
    async ({ before: after = -1, limit }) =>
      status
        ? sequencesWithStatus(db, batch, [status], { after, limit })
        : sequencesOfBatch(batch)
            .filter((sequence) => sequence > after)
            .slice(0, limit),
    (sequence) => sequence,
    { first: 'First', next: 'Next', path },
  )
  const results = await allResults(db, batch, sequences)
  const tabs = [
    { text: `All · ${grouped(size)}`, href: path, isCurrent: !status },
    ...statuses
      .filter((each) => counts[each] > 0 || each === status)
      .map((each) => ({
        text: `${inWords(each)} · ${grouped(counts[each])}`,
        href: `${path}?status=${each}`,
        isCurrent: each === status,
      })),
  ]
  const title = (
    <>
      <Text of={name || 'Batch'} /> <Progress {...outcomes} />
    </>
  )
  const note = (
    <>
      <span class="id whole">{id}</span> · <Time at={batch.createdAt} />
      {draftId && [' · ', <a href={`/console/drafts/${draftId}`}>Its draft</a>]}
    </>
  )
  // A refused retry is shown at the form's POST address, which the script cannot fetch, so that page does not refresh.
  const revision = open > 0 && !problem ? Object.values({ ...counts, ...outcomes, inSuspense }).join() : undefined

  return page(
    context,
    { title: `${open > 0 ? 'Sending' : 'Finished'}: ${id}`, section: 'Batches', status: problem?.status, revision },
    <>
      <Heading title={title} note={note}>
        <div class="filters">
          <a class="button quiet" href={`${path}/results.csv`}>
            Download the results
          </a>
          {counts.processing + counts.in_review > 0 && mayChange(context.var.caller, rolesTo.cancel) && (
            <a class="button quiet" href={`${path}/cancel`}>
              Cancel the rest
            </a>
          )}
        </div>
      </Heading>
      {refusalNotice('No draft was made.', problem)}
      {inSuspense > 0 && (
        <Notice tone="warn" title={`The account does not have ${counted(inSuspense, 'refund')} yet.`}>
          Money that comes back while an account is frozen is held in suspense, until{' '}
          <a href="/console/cases">its case</a> is decided.
        </Notice>
      )}
      {withheld > 0 && (
        <Notice tone="warn" title={`Compliance withholds ${counted(withheld, 'refund')} from the account.`} />
      )}
      <progress aria-label="Payments that have ended" max={size} value={size - open} />
      <div class="columns four">
        <Tile label="Paid" note={`of ${counted(size, 'payment')}`}>
          {grouped(paid)}
        </Tile>
        <Tile
          label="On their way"
          note={[refunding > 0 && `${grouped(refunding)} back to the account. `, revision && <LiveNote />]}
        >
          {grouped(open)}
        </Tile>
        <Tile
          label="Not paid"
          note={unpaid > 0 && inSuspense + withheld === 0 && 'The account has the money back, with the fees'}
        >
          {grouped(unpaid)}
        </Tile>
        <Tile label="Total accepted" note={['from ', <Customer id={batch.accountId} name={batch.accountName} />]}>
          <Amount of={batch.totalSend} />
        </Tile>
      </div>
      {unpaid > 0 && mayChange(context.var.caller, rolesTo.makeDraft) && <RetryForm path={path} />}
      {open === 0 && mayChange(context.var.caller, rolesTo.makeDraft) && <RepeatForm path={path} />}
      <Tabs label="Status" tabs={tabs} />
      <div class="card">
        <Results results={results} />
        {pager}
      </div>
    </>,
  )
}
