/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import { changeRecipient, deleteRecipient, type RecipientServices } from '../../../operations/saved-recipients.ts'
import type { Problem } from '../../../platform/problem.ts'
import { findAccount } from '../../../records/accounts.ts'
import { findRecipient, type RecipientRecord } from '../../../records/recipients.ts'
import { listTransfers } from '../../../records/transfers/read.ts'
import { withExtras } from '../../../records/transfers/transfer.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { recipientChangeBody } from '../../schemas/saved-recipients.ts'
import type { ConsoleContext } from '../context.ts'
import type { Form } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Badge, Card, Facts, Heading } from '../ui/blocks.tsx'
import { Address, addressForm } from '../ui/details.tsx'
import { refusalNotice } from '../ui/fields.tsx'
import { inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { accountInWords, NameCheckBadge, RecipientForm, requestOf } from '../ui/recipients.tsx'
import { paged, Table } from '../ui/table.tsx'
import { TransferTable } from '../ui/transfer-table.tsx'
import { Customer, pathTo, Text, Time } from '../ui/values.tsx'
import { missing } from './error.tsx'

async function recipientOf(context: ConsoleContext): Promise<RecipientRecord> {
  const saved = await findRecipient(context.var.services.db, context.req.param('id') ?? '')
  if (!saved) throw missing('recipient')
  return saved
}

const storedForm = ({ rail, recipient, externalId }: RecipientRecord): Form => ({
  rail,
  name: recipient.name,
  type: recipient.type,
  birth_date: recipient.birthDate,
  external_id: externalId ?? undefined,
  ...addressForm(recipient.address, recipient.country),
  ...Object.fromEntries(Object.entries(withExtras(recipient)).map(([name, value]) => [`${rail}.${name}`, value])),
})

export async function recipientPage(context: ConsoleContext, form?: Form, problem?: Problem): Promise<Response> {
  const { db, settings } = context.var.services
  const saved = await recipientOf(context)
  const { id, rail, recipient, accountId, changes, nameCheckedAt, deletedAt } = saved
  const path = pathTo('recipient', id)
  const sender = await findAccount(db, accountId)
  const { rows, pager } = await paged(
    context,
    (range) => listTransfers(db, { recipientId: id }, range),
    (transfer) => transfer.sequence,
    { first: 'Newest', next: 'Older', path },
  )
  const mayEdit = mayChange(context.var.caller, rolesTo.saveRecipients) && !deletedAt
  const title = [<Text of={recipient.name} />, ' ', deletedAt && <Badge tone="neutral">Deleted</Badge>]
  const button = (action: string, text: string) => (
    <form method="post" action={`${path}/${action}`}>
      <button type="submit" class="quiet">
        {text}
      </button>
    </form>
  )
  return page(
    context,
    { title: id, section: 'Accounts', status: problem?.status },
    <>
      <Heading title={title} note={<span class="id whole">{id}</span>}>
        <div class="filters">
          <a class="button quiet" href={`/console/accounts/${accountId}/recipients`}>
            All the account’s recipients
          </a>
          {mayEdit && settings.corridors[rail]?.rail.lookUpName && button('name-check', 'Check the name again')}
          {mayEdit && button('delete', 'Delete')}
        </div>
      </Heading>
      {refusalNotice('Nothing was changed.', problem)}
      <div class="card columns two">
        <Facts
          facts={{
            Account: accountInWords(settings.rails, rail, recipient.account),
            'Account changed': changes[0]
              ? [<Time at={changes[0].at} />, ' by ', <Text of={changes[0].by.name} />]
              : 'Never',
            'Name check': [
              <NameCheckBadge result={saved.nameCheck} />,
              nameCheckedAt && [' ', <Time at={nameCheckedAt} />],
            ],
            'Held by': recipient.heldName && <Text of={recipient.heldName} />,
            Type: recipient.type && inWords(recipient.type),
            Born: recipient.birthDate,
            Address: recipient.address && <Address of={recipient.address} />,
          }}
        />
        <Facts
          facts={{
            'Paid from': <Customer id={accountId} name={sender?.name ?? accountId} />,
            'External id': saved.externalId && <Text of={saved.externalId} />,
            Saved: [<Time at={saved.createdAt} />, ' by ', <Text of={saved.createdBy.name} />],
            Deleted: deletedAt && <Time at={deletedAt} />,
          }}
        />
      </div>
      {changes.length > 0 && (
        <Card title="Former accounts">
          <Table
            label="Table of former accounts"
            rows={changes}
            columns={[
              [
                'Account',
                ({ formerRail, former }) =>
                  former ? accountInWords(settings.rails, formerRail, former.account) : 'Erased',
              ],
              ['Name', ({ former }) => former && <Text of={former.name} />],
              ['Changed by', ({ by }) => <Text of={by.name} />],
              ['Changed', ({ at }) => <Time at={at} />, 'number'],
            ]}
          />
        </Card>
      )}
      <Card title="Transfers">
        <TransferTable rails={settings.rails} rows={rows} empty="Nothing has been sent to this recipient." />
        {pager}
      </Card>
      {mayEdit && (
        <details class="card" open={form !== undefined}>
          <summary>Change the recipient</summary>
          <form class="form columns two" method="post" action={`${path}/change`}>
            <RecipientForm context={context} form={form ?? storedForm(saved)} problem={problem} />
          </form>
        </details>
      )}
    </>,
  )
}

type Act = (services: RecipientServices, saved: RecipientRecord, form: Form, context: ConsoleContext) => Promise<string>

const acts = {
  async change(services, saved, form, context) {
    await changeRecipient(
      services,
      saved,
      validate(recipientChangeBody, requestOf(form, services.settings)),
      context.var.caller,
    )
    return 'The recipient is saved.'
  },
  async 'name-check'(services, saved, _, context) {
    await changeRecipient(services, saved, {}, context.var.caller, { checksName: true })
    return 'The provider has been asked.'
  },
  async delete(services, saved, _, context) {
    await deleteRecipient(services, saved, context.var.caller)
    return 'The recipient is deleted.'
  },
} satisfies Record<string, Act>

export const submitOnRecipient =
  (action: keyof typeof acts) =>
  async (context: ConsoleContext, services: RecipientServices): Promise<Response> => {
    const saved = await recipientOf(context)
    return submit(
      context,
      async (form): Promise<Flash> => ({
        to: pathTo('recipient', saved.id),
        title: await acts[action](services, saved, form, context),
      }),
      (form, problem) => recipientPage(context, action === 'change' ? form : undefined, problem),
    )
  }
