/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { formatAmount } from '../../../../ledger/index.ts'
import {
  type ApprovalServices,
  approveDraft,
  defaultMaxSend,
  discardDraft,
  outlookOf,
} from '../../../operations/drafts/approve.ts'
import { removeRows } from '../../../operations/drafts/remove-rows.ts'
import { showRows } from '../../../operations/drafts/rows.ts'
import type { Problem } from '../../../platform/problem.ts'
import { type Draft, findDraft, isOpen } from '../../../records/drafts.ts'
import { mayApprove, mayChange } from '../../access.ts'
import { exportFindings } from '../../export/batch-results.ts'
import { validate } from '../../read-request.ts'
import { approvalBody, removalBody } from '../../shapes/drafts.ts'
import { type Form, readForm, refusal } from '../read-input.ts'
import { Card, Heading, Notice } from '../ui/blocks.tsx'
import { DraftBadge, DraftFigures, DraftRows, FileCard, Findings, titleOf } from '../ui/draft-cards.tsx'
import { type Filled, filledIn, Input, refusalNotice } from '../ui/fields.tsx'
import { counted, type Html, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { paged } from '../ui/table.tsx'
import { UploadForm } from '../ui/upload-form.tsx'
import { Link, Text, Time } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'
import { missing } from './error.tsx'
import { offeredRails } from './upload.tsx'

async function draftOf(visit: Visit): Promise<Draft> {
  const draft = await findDraft(visit.var.services.db, visit.req.param('id') ?? '')
  if (!draft) throw missing('draft')
  return draft
}

export async function submitApproval(visit: Visit, services: ApprovalServices): Promise<Response> {
  const draft = await draftOf(visit)
  const form = await readForm(visit)
  try {
    const { revision, max_send: maxSend } = validate(approvalBody, {
      revision: Number(form.revision),
      max_send: form.max_send && { amount: form.max_send.trim(), currency: draft.sender.currency },
    })
    await approveDraft(services, draft, { revision, maxSend, acceptWarnings: !!form.accept_warnings }, visit.var.caller)
  } catch (error) {
    return draftPage(visit, services, refusal(error), form)
  }
  return visit.redirect(`/console/batches/${(await draftOf(visit)).batchId}`, 303)
}

export async function submitRemoval(visit: Visit, services: ApprovalServices): Promise<Response> {
  const [draft, form] = [await draftOf(visit), await readForm(visit)]
  try {
    const { lines } = validate(removalBody, { lines: Object.values(form).map(Number) })
    await removeRows(services, draft, lines, visit.var.caller)
  } catch (error) {
    return draftPage(visit, services, refusal(error))
  }
  return visit.redirect(`/console/drafts/${draft.id}`, 303)
}

export async function submitDiscard(visit: Visit, services: ApprovalServices): Promise<Response> {
  const { id } = await draftOf(visit)
  return discardDraft(services, id, visit.var.caller).then(
    () => visit.redirect('/console/batches', 303),
    (error) => draftPage(visit, services, refusal(error)),
  )
}

export const downloadFindings = async (visit: Visit): Promise<Response> => exportFindings(visit, await draftOf(visit))

export async function draftPage(
  visit: Visit,
  services: ApprovalServices,
  problem?: Problem,
  form: Form = {},
): Promise<Response> {
  const draft = await draftOf(visit)
  const { id, status, errors, layout, sender } = draft
  const { caller } = visit.var
  const outlook = isOpen(draft) ? await outlookOf(services, draft) : undefined
  const warnings = outlook?.warnings.concat(draft.warnings) ?? draft.warnings
  const { rows, pager } = await paged(
    visit,
    ({ before: from = 0, limit }) => showRows(services.db, draft, { from, limit }),
    (row) => row.position + 1,
    { first: 'First', next: 'Next', path: `/console/drafts/${id}` },
  )
  const filled = filledIn({ max_send: formatAmount(defaultMaxSend(draft)), ...form }, problem, (path) =>
    path.replace('.amount', ''),
  )
  const mayRemove = status === 'ready' && draft.transferCount > 1 && mayChange(caller, ['client', 'approver'])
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

  return page(
    visit,
    { title: `${inWords(status)}: ${id}`, section: 'Batches', status: problem?.status },
    <>
      <Heading title={title} note={note}>
        {isOpen(draft) && mayChange(caller, ['client', 'approver']) && (
          <form method="post" action={`/console/drafts/${id}/discard`}>
            <button type="submit" class="quiet">
              Discard
            </button>
          </form>
        )}
      </Heading>
      {refusalNotice('Nothing was done.', problem)}
      <Standing draft={draft} />
      {draft.transferCount > 0 && (
        <DraftFigures draft={draft} balanceAfter={status === 'ready' ? outlook?.balanceAfter : undefined} />
      )}
      <Findings draftId={id} noun="error" findings={errors} />
      <Findings draftId={id} noun="warning" findings={warnings} />
      {status === 'invalid' && mayChange(caller, 'client') && (
        <Card title="Upload the corrected file">
          <UploadForm
            accounts={[[sender.id, draft.accountName]]}
            rails={offeredRails(visit)}
            form={{ rail: rows[0]?.rail, ...visit.req.query() }}
            layout={layout}
            replaces={id}
            faults={errors.map(({ field }) => field)}
            needsColumns={errors.some(({ code }) => code.startsWith('column_'))}
          />
        </Card>
      )}
      {status === 'ready' && <Approval visit={visit} draft={draft} warningCount={warnings.length} filled={filled} />}
      {rows.length > 0 && (
        <Card title={status === 'invalid' ? 'Rows without errors' : 'Rows'}>
          <form method="post" action={`/console/drafts/${id}/remove-rows`}>
            <DraftRows rows={rows} mayRemove={mayRemove} />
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
      {layout && <FileCard layout={layout} />}
    </>,
  )
}

function Standing({ draft: { status, batchId, closerName, errors } }: { draft: Draft }): Html {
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
  return batchId ? (
    <Notice tone="good" title={`Approved by ${closerName}.`}>
      Follow its payments in <Link to="batch" id={batchId} />
    </Notice>
  ) : (
    <Notice
      tone="neutral"
      title={closerName ? `Discarded by ${closerName}.` : 'It expired, or named someone who was erased.'}
    >
      Nobody was paid from it.
    </Notice>
  )
}

interface ApprovalProps {
  visit: Visit
  draft: Draft
  warningCount: number
  filled: Filled
}

function Approval({ visit, draft, warningCount, filled }: ApprovalProps): Html | null {
  if (!mayApprove(visit.var.caller, draft.createdBy)) return null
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
