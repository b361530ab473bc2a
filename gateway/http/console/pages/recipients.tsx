/** @jsxRuntime automatic @jsxImportSource hono/jsx */
// An account's saved recipients: the list, and the two ways to add to it.
import type { Child } from 'hono/jsx'
import { importRecipients } from '../../../operations/import-recipients.ts'
import { type RecipientServices, saveRecipient } from '../../../operations/saved-recipients.ts'
import type { Services } from '../../../operations/services.ts'
import type { Finding } from '../../../payroll/table.ts'
import type { Problem } from '../../../platform/problem.ts'
import { listRecipients } from '../../../records/recipients.ts'
import { offeredRails } from '../../../saga/settings.ts'
import { mayChange } from '../../access.ts'
import { importOptionsOf } from '../../api/recipients.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { newRecipientBody, recipientImportQuery, recipientListQuery } from '../../schemas/saved-recipients.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, idempotencyOf, readQuery } from '../read-input.ts'
import { readUploadForm } from '../read-upload.ts'
import { answer, type Flash, submit } from '../submit.ts'
import { Card, Heading } from '../ui/blocks.tsx'
import { Findings } from '../ui/draft-cards.tsx'
import { FileInput, filledIn, OnceKey, refusalNotice, Tick } from '../ui/fields.tsx'
import { grouped } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { RailChoice } from '../ui/rails.tsx'
import { accountInWords, NameCheckBadge, RecipientForm, requestOf } from '../ui/recipients.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Customer, pathTo, Text, Time } from '../ui/values.tsx'
import { accountOf } from './accounts.tsx'

/** What came of a file that was not simply saved. */
interface Imported {
  form?: Form
  problem?: Problem
  errors?: Finding[]
}

export async function recipientsPage(
  context: ConsoleContext,
  { form = {}, problem, errors = [] }: Imported = {},
): Promise<Response> {
  const { db, settings } = context.var.services
  const account = await accountOf(context)
  const path = `/console/accounts/${account.id}/recipients`
  const { name } = readQuery(context, { name: recipientListQuery.shape.name })
  const { rows, pager } = await paged(
    context,
    (range) => listRecipients(db, { account: account.number, name }, range),
    (saved) => saved.number,
    { first: 'Newest', next: 'Older', path },
  )
  const maySave = mayChange(context.var.caller, rolesTo.saveRecipients) && !account.erasedAt
  const offered = offeredRails(settings)
  const filled = filledIn({ rail: offered[0]?.name, ...form }, problem)
  const status = problem?.status ?? (errors.length > 0 ? 422 : undefined)
  return page(
    context,
    { title: `Recipients of ${account.id}`, section: 'Accounts', status },
    <>
      <Heading title="Saved recipients" note={['Of ', <Customer id={account.id} name={account.name} />]}>
        {maySave && (
          <a class="button" href={`${path}/new`}>
            Save a recipient
          </a>
        )}
      </Heading>
      {refusalNotice('Nobody was saved.', problem)}
      <Findings rails={settings.rails} noun="error" findings={errors} aside="Nobody was saved" />
      <div class="card">
        <form class="filters" action={path}>
          <label>
            Name
            <input type="search" name="name" value={name} />
          </label>
          <button type="submit" class="quiet">
            Find
          </button>
        </form>
        <Table
          label="Table of recipients"
          rows={rows}
          empty={name ? 'No saved recipient has this name.' : 'Nobody has been saved.'}
          columns={[
            [
              'Name',
              ({ id, recipient }) => (
                <a href={pathTo('recipient', id)}>
                  <Text of={recipient.name} />
                </a>
              ),
            ],
            ['External id', ({ externalId }): Child => externalId && <Text of={externalId} />],
            ['Account', ({ rail, recipient }) => accountInWords(settings.rails, rail, recipient.account)],
            ['Name check', ({ nameCheck }) => <NameCheckBadge result={nameCheck} />],
            ['Account changed', ({ changes: [last] }) => (last ? <Time at={last.at} /> : 'Never'), 'number'],
          ]}
        />
        {pager}
      </div>
      {maySave && (
        <Card title="Save the people in a payroll file" aside="It needs no amounts, and nobody is paid">
          <form class="form" method="post" action={`${path}/import`} enctype="multipart/form-data">
            <FileInput label="File, as CSV or a workbook" accept=".csv,.tsv,.txt,.xlsx,.xls,.ods" filled={filled} />
            <section class="fields">
              <RailChoice rails={offered} filled={filled} others={[['', 'Each row names its own']]} />
            </section>
            <Tick name="accept_changes" label="Let the file give saved recipients other accounts" />
            <button type="submit">Save them</button>
          </form>
        </Card>
      )}
    </>,
  )
}

export async function submitRecipientFile(
  context: ConsoleContext,
  services: RecipientServices & Pick<Services, 'pool'>,
): Promise<Response> {
  const account = await accountOf(context)
  const work = readUploadForm(context).then(async ({ content, fields }): Promise<Flash | Response> => {
    const given = { account_id: account.id, rail: fields.rail, accept_changes: String(Boolean(fields.accept_changes)) }
    const options = importOptionsOf(validate(recipientImportQuery, given))
    const { errors, warnings, created, updated, unchanged } = await importRecipients(
      services,
      content,
      options,
      account,
      context.var.caller,
    )
    if (errors.length > 0) return recipientsPage(context, { form: { rail: '', ...fields }, errors })
    const lines = warnings.slice(0, warningsShownMax).map(({ line, detail }) => `Line ${line}: ${detail}`)
    return {
      to: `/console/accounts/${account.id}/recipients`,
      title: `New: ${grouped(created)}. Changed: ${grouped(updated)}. As they were: ${grouped(unchanged)}.`,
      detail: warnings.length > 0 ? `Warnings: ${grouped(warnings.length)}. ${lines.join(' ')}` : undefined,
      fellShort: warnings.length > 0,
    }
  })
  return answer(context, work, (problem) => recipientsPage(context, { problem }))
}

const warningsShownMax = 5

export async function newRecipientPage(context: ConsoleContext, form: Form = {}, problem?: Problem): Promise<Response> {
  const account = await accountOf(context)
  return page(context, { title: 'Save a recipient', section: 'Accounts', status: problem?.status }, [
    <Heading
      title="Save a recipient"
      note={['For ', <Customer id={account.id} name={account.name} />, '. Nobody is paid.']}
    />,
    refusalNotice('Nobody was saved.', problem),
    <form class="card form columns two" method="post">
      <OnceKey />
      <RecipientForm context={context} form={form} problem={problem} />
    </form>,
  ])
}

export async function submitRecipient(context: ConsoleContext, services: RecipientServices): Promise<Response> {
  const account = await accountOf(context)
  async function save(form: Form): Promise<Flash> {
    const given = {
      ...requestOf(form, services.settings),
      account_id: account.id,
      type: form.type,
      birth_date: form.birth_date,
    }
    const { account_id: _, ...request } = validate(newRecipientBody, given)
    const { id } = await saveRecipient(services, account, request, context.var.caller, idempotencyOf(form))
    return { to: pathTo('recipient', id), title: 'The recipient is saved.' }
  }
  return submit(context, save, (form, problem) => newRecipientPage(context, form, problem))
}
