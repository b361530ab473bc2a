/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { formatAmount } from '../../../../ledger/index.ts'
import type { Caller } from '../../../operations/callers.ts'
import {
  type ApprovalServices,
  approveDraft,
  defaultMaxSend,
  discardDraft,
  draftKeptMs,
} from '../../../operations/drafts/approve.ts'
import { findingsOf } from '../../../operations/drafts/findings.ts'
import { removeRows } from '../../../operations/drafts/remove-rows.ts'
import { showRows } from '../../../operations/drafts/rows.ts'
import type { Problem } from '../../../platform/problem.ts'
import { type Draft, findDraft, isOpen } from '../../../records/drafts.ts'
import { mayApprove, mayChange } from '../../access.ts'
import { exportFindings } from '../../export/batch-results.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { approvalBody, removalBody } from '../../schemas/drafts.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, typedMoney } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Card, Heading, Notice } from '../ui/blocks.tsx'
import { DraftBadge, DraftFigures, DraftRows, FileCard, Findings, Remembered, titleOf } from '../ui/draft-cards.tsx'
import { type Filled, filledIn, Input, refusalNotice } from '../ui/fields.tsx'
import { counted, grouped, type Html, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { paged } from '../ui/table.tsx'
import { UploadForm } from '../ui/upload-form.tsx'
import { Link, Text, Time } from '../ui/values.tsx'
import { missing } from './error.tsx'

async function draftOf(context: ConsoleContext): Promise<Draft> {
  const draft = await findDraft(context.var.services.db, context.req.param('id') ?? '')
  if (!draft) throw missing('draft')
  return draft
}

/** Answers one of the draft's forms. */
const submitOn =
  (act: (draft: Draft, form: Form, services: ApprovalServices, caller: Caller) => Promise<Flash>) =>
  async (context: ConsoleContext, services: ApprovalServices): Promise<Response> => {
    const draft = await draftOf(context)
    return submit(
      context,
      (form) => act(draft, form, services, context.var.caller),
      (form, problem) => draftPage(context, services, problem, form),
    )
  }

export const submitApproval = submitOn(async (draft, form, services, caller) => {
  const { revision, max_send: maxSend } = validate(approvalBody, {
    revision: Number(form.revision),
    max_send: form.max_send && typedMoney(form.max_send, draft.sender.currency),
  })
  const approval = { revision, maxSend, acceptWarnings: !!form.accept_warnings }
  const { replayed } = await approveDraft(services, draft, approval, caller)
  const to = `/console/batches/${(await findDraft(services.db, draft.id))?.batchId}`
  if (replayed)
    return { to, title: 'The draft had been approved already.', detail: 'Nothing more was sent.', fellShort: true }
  return { to, title: `The draft is approved, with ${counted(draft.transferCount, 'payment')}.` }
})

export const submitRemoval = submitOn(async (draft, form, services, caller) => {
  const { lines } = validate(removalBody, { lines: Object.values(form).map(Number) })
  const count = await removeRows(services, draft, lines, caller)
  const to = `/console/drafts/${draft.id}`
  if (count === 0) return { to, title: 'Those rows had been taken out already.', fellShort: true }
  return { to, title: `Taken out: ${counted(count, 'row')}.`, detail: 'The rest are priced again.' }
})

export const submitDiscard = submitOn(async ({ id }, _, services, caller) => {
  await discardDraft(services, id, caller)
  return { to: '/console/batches', title: 'The draft is discarded.', detail: 'Nobody was paid from it.' }
})

export async function downloadFindings(context: ConsoleContext, services: ApprovalServices): Promise<Response> {
  const draft = await draftOf(context)
  return exportFindings(context, draft.id, await findingsOf(services, draft))
}

export async function draftPage(
  context: ConsoleContext,
  services: ApprovalServices,
  problem?: Problem,
  form: Form = {},
): Promise<Response> {
  const draft = await draftOf(context)
  const { id, status, layout, sender } = draft
  const { caller } = context.var
  const { errors, warnings, balanceAfter } = await findingsOf(services, draft)
  const { rows, pager } = await paged(
    context,
    ({ before: from = 0, limit }) => showRows(services, draft, { from, limit }),
    (row) => row.position + 1,
    { first: 'First', next: 'Next', path: `/console/drafts/${id}` },
  )
  const filled = filledIn({ max_send: grouped(formatAmount(defaultMaxSend(draft))), ...form }, problem, (path) =>
    path.replace('.amount', ''),
  )
  const { rails } = services.settings
  const mayRemove = status === 'ready' && draft.transferCount > 1 && mayChange(caller, rolesTo.changeDraft)
  const title = (
    <>
      <Text of={titleOf(draft)} /> <DraftBadge status={status} />
    </>
  )
  const note = (
    <>
      Made by <Text of={draft.makerName} /> · <Time at={draft.createdAt} />
    </>
  )
  const download = <a href={`/console/drafts/${id}/findings.csv`}>Download all</a>
  const uploadAgain = layout && mayChange(caller, rolesTo.makeDraft) && (
    <UploadForm
      accounts={[[sender.id, draft.accountName]]}
      settings={services.settings}
      form={{ ...(rows[0] && { rail: rows[0].rail }), ...context.req.query() }}
      layout={layout}
      carried={{ replaces: id }}
      faults={errors.map(({ field }) => field)}
      needsColumns={errors.some(({ code }) => code.startsWith('column_'))}
    />
  )

  return page(
    context,
    { title: `${inWords(status)}: ${id}`, section: 'Batches', status: problem?.status },
    <>
      <Heading title={title} note={note}>
        {isOpen(draft) && mayChange(caller, rolesTo.changeDraft) && (
          <form method="post" action={`/console/drafts/${id}/discard`}>
            <button type="submit" class="quiet">
              Discard
            </button>
          </form>
        )}
      </Heading>
      {refusalNotice('Nothing was done.', problem)}
      <DraftStatus draft={draft} />
      {isOpen(draft) && layout && <Remembered rails={rails} layout={layout} />}
      {draft.transferCount > 0 && (
        <DraftFigures draft={draft} balanceAfter={status === 'ready' ? balanceAfter : undefined} />
      )}
      <Findings rails={rails} aside={download} noun="error" findings={errors} />
      <Findings rails={rails} aside={download} noun="warning" findings={warnings} />
      {status === 'invalid' && uploadAgain && <Card title="Upload the corrected file">{uploadAgain}</Card>}
      {status === 'ready' && (
        <Approval context={context} draft={draft} warningCount={warnings.length} filled={filled} />
      )}
      {rows.length > 0 && (
        <Card title={status === 'invalid' ? 'Rows without errors' : 'Rows'}>
          <form method="post" action={`/console/drafts/${id}/remove-rows`}>
            <DraftRows rails={rails} rows={rows} mayRemove={mayRemove} />
            {pager}
            {mayRemove && (
              <div class="form">
                <button type="submit" class="quiet">
                  Take the ticked rows out
                </button>
              </div>
            )}
          </form>
        </Card>
      )}
      {layout && <FileCard rails={rails} layout={layout} />}
      {status === 'ready' && uploadAgain && (
        <Card title="Read the file another way" aside="A new draft replaces this one">
          {uploadAgain}
        </Card>
      )}
    </>,
  )
}

function DraftStatus({ draft: { status, batchId, closerName, errors, createdAt, closedAt } }: { draft: Draft }): Html {
  if (status === 'invalid') {
    return (
      <Notice tone="bad" title={`The file has ${counted(errors.length, 'error')}.`}>
        None of it can be paid until they are corrected.
      </Notice>
    )
  }
  if (status === 'ready') {
    return (
      <Notice tone="busy" title="No money has moved.">
        It waits for a second person to approve it.
      </Notice>
    )
  }
  const hasExpired = Number(closedAt) - Number(createdAt) >= draftKeptMs
  const cause = hasExpired ? 'It expired.' : 'It was discarded, because it named someone who was erased.'
  return batchId ? (
    <Notice tone="good" title={`Approved by ${closerName}.`}>
      Follow its payments in <Link to="batch" id={batchId} />
    </Notice>
  ) : (
    <Notice tone="neutral" title={closerName ? `Discarded by ${closerName}.` : cause}>
      Nobody was paid from it.
    </Notice>
  )
}

interface ApprovalProps {
  context: ConsoleContext
  draft: Draft
  warningCount: number
  filled: Filled
}

function Approval({ context, draft, warningCount, filled }: ApprovalProps): Html | null {
  if (!mayApprove(context.var.caller, rolesTo.approveDraft, draft.createdBy)) return null
  return (
    <Card title="Approve" aside="All the rows are accepted, or none">
      <form class="form" method="post" action={`/console/drafts/${draft.id}/approve`}>
        <input type="hidden" name="revision" value={draft.revision} />
        <section class="fields">
          <Input
            label={`If prices have moved, pay at most (${draft.sender.currency})`}
            name="max_send"
            filled={filled}
            inputmode="decimal"
          />
        </section>
        {warningCount > 0 && (
          <label class="choice">
            <input type="checkbox" name="accept_warnings" required />I accept the {counted(warningCount, 'warning')}{' '}
            above
          </label>
        )}
        <button type="submit">Approve and send {counted(draft.transferCount, 'payment')}</button>
      </form>
    </Card>
  )
}
