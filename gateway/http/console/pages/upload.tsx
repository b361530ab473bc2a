/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Caller } from '../../../operations/callers.ts'
import { discardDraft } from '../../../operations/drafts/approve.ts'
import { createDraft, type DraftServices } from '../../../operations/drafts/create.ts'
import { knownRail } from '../../../operations/known-rails.ts'
import type { Services } from '../../../operations/services.ts'
import { figure, rowsMax } from '../../../payroll/table.ts'
import { templateFor } from '../../../payroll/template.ts'
import type { Problem } from '../../../platform/problem.ts'
import { listAccounts, withBalances } from '../../../records/accounts.ts'
import { findDraft } from '../../../records/drafts.ts'
import { offeredRails } from '../../../saga/settings.ts'
import { mayChange, senderFor } from '../../access.ts'
import { templateQuery } from '../../api/drafts.ts'
import { csvDownload } from '../../export/batch-results.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { idOf } from '../../schemas/common.ts'
import { fileOptionsOf, newDraftQuery } from '../../schemas/drafts.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, idempotencyOf, readQuery, refusal, typedAmount } from '../read-input.ts'
import { readUploadForm } from '../read-upload.ts'
import { answer, type Flash } from '../submit.ts'
import { Card, Empty, Heading } from '../ui/blocks.tsx'
import { refusalNotice } from '../ui/fields.tsx'
import { shownMoney } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { byCountry } from '../ui/rails.tsx'
import { columnsChosen, isColumnChoice, UploadForm } from '../ui/upload-form.tsx'

/** The form offers only the newest accounts. An older one is chosen by the link on its own page. */
const accountsOfferedMax = 200

export function downloadTemplate(context: ConsoleContext): Response {
  const { rail } = readQuery(context, templateQuery.shape)
  return csvDownload(context, `payroll-${rail}`, templateFor(knownRail(rail, context.var.services.settings)))
}

export async function uploadPage(
  context: ConsoleContext,
  form: Form = context.req.query(),
  problem?: Problem,
  carried?: Form,
): Promise<Response> {
  const { db, settings } = context.var.services
  const { account_id: id } = readQuery(context, { account_id: idOf('acct').optional() })
  const accounts = await withBalances(db, await listAccounts(db, { id }, { limit: accountsOfferedMax }))
  const choices = accounts.map(({ id, name, balance }) => [id, `${name} · ${shownMoney(balance.available)}`])
  const whyNot = !mayChange(context.var.caller, rolesTo.makeDraft)
    ? 'Uploading needs a key with the client role.'
    : accounts.length === 0 && ['There is no account to pay from. ', <a href="/console/accounts/new">Open one</a>]

  return page(
    context,
    { title: 'Upload a payroll', section: 'Batches', status: problem?.status },
    <>
      <Heading title="Upload a payroll" note="No money moves until a second person approves it" />
      {refusalNotice('No draft was made.', problem)}
      <div class="card">
        {whyNot ? (
          <Empty>{whyNot}</Empty>
        ) : (
          <UploadForm accounts={choices} settings={settings} form={form} problem={problem} carried={carried} />
        )}
      </div>
      <Card title="Templates" aside={`Up to ${figure(rowsMax)} rows`}>
        <div class="form">
          <p>Each row needs a name, an account and an amount. Your own layout will do, or start from one of these.</p>
          <dl class="countries">
            {byCountry(offeredRails(settings)).map(([country, some]) => (
              <div>
                <dt>{country}</dt>
                {some.map(({ name, title }) => (
                  <dd>
                    <a href={`/console/drafts/template.csv?rail=${name}`}>{title}</a>
                  </dd>
                ))}
              </div>
            ))}
          </dl>
        </div>
      </Card>
    </>,
  )
}

export function submitUpload(
  context: ConsoleContext,
  services: DraftServices & Pick<Services, 'senders'>,
): Promise<Response> {
  const { caller } = context.var
  let [form, carried]: [Form, Form] = [{}, {}]

  const upload = readUploadForm(context).then(async ({ name: fileName, content, fields }): Promise<Flash> => {
    const { once: _once, remember, replaces = '', ...choices } = fields
    const options = Object.fromEntries(Object.entries(choices).filter(([name]) => !isColumnChoice(name)))
    form = { rail: '', ...options }
    carried = {
      remember,
      replaces,
      ...Object.fromEntries(Object.entries(choices).filter(([name]) => isColumnChoice(name))),
    }
    const query = validate(newDraftQuery, {
      ...options,
      base_amount: typedAmount(options.base_amount),
      name: fileName.slice(0, 200).replace(/[\0\p{Surrogate}\uFFFD]/gu, '?'),
    })
    const given = { ...fileOptionsOf(query), columns: columnsChosen(fields) }
    const sender = await senderFor(services, caller, query.account_id)
    const uploader = { sender, actor: caller, idempotency: idempotencyOf(fields, content) }
    const { id } = await createDraft(services, content, given, uploader)
    return {
      // The draft's page offers the same choices for the corrected file.
      to: `/console/drafts/${id}?${new URLSearchParams({ rail: '', ...options })}`,
      title: 'The file was read.',
      ...(await replace(services, replaces, caller)),
    }
  })
  return answer(context, upload, (problem) => uploadPage(context, form, problem, carried))
}

/** Discards the draft that the corrected file replaces. */
async function replace(services: DraftServices, id: string, caller: Caller): Promise<Partial<Flash>> {
  if (!(await findDraft(services.db, id))) return {}
  return discardDraft(services, id, caller).then(
    () => ({ detail: 'The draft that it replaces is discarded.' }),
    (error) => ({
      detail: `The draft that it was to replace stays. ${refusal(error).message}`,
      fellShort: true,
      links: [{ path: `/console/drafts/${id}`, text: 'See that draft' }],
    }),
  )
}
