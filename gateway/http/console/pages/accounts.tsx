/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { money } from '../../../../ledger/index.ts'
import type { HolderDetails } from '../../../../rails/index.ts'
import { depositReferenceOf } from '../../../operations/bank/deposit-reference.ts'
import type { Services } from '../../../operations/services.ts'
import { countryName } from '../../../platform/written-countries.ts'
import { type AccountWithBalance, findAccount, listAccounts, withBalances } from '../../../records/accounts.ts'
import { customerAccount } from '../../../records/chart.ts'
import { listTransfers } from '../../../records/transfers/read.ts'
import { mayChange } from '../../access.ts'
import { detailsFor } from '../../documents.ts'
import { rolesTo, rolesToChangeAccount } from '../../permissions.ts'
import type { ConsoleContext } from '../context.ts'
import { Badge, Card, Facts, Heading, Tile } from '../ui/blocks.tsx'
import { holderFacts } from '../ui/details.tsx'
import { type Html, inWords } from '../ui/html.ts'
import { listPage, page } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { TransferTable } from '../ui/transfer-table.tsx'
import { Amount, Link, Text, Time } from '../ui/values.tsx'
import { missing } from './error.tsx'
import { statementCard } from './statement.tsx'

const Name = ({ of }: { of: AccountWithBalance }): Html => (
  <>
    <Text of={of.name} /> {of.balance.frozen && <Badge tone="bad">Frozen</Badge>}
  </>
)

export const AccountTable = ({ rows }: { rows: AccountWithBalance[] }): Html => (
  <Table
    label="Table of accounts"
    rows={rows}
    empty="No account has been opened."
    columns={[
      ['Account', ({ id }) => <Link to="account" id={id} />],
      ['Name', (account) => <Name of={account} />],
      ['Country', ({ country }) => country],
      ['Posted', ({ balance }) => <Amount of={balance.posted} />, 'number'],
      ['Held', ({ balance }) => <Amount of={balance.held} />, 'number'],
      ['Available', ({ balance }) => <Amount of={balance.available} />, 'number'],
    ]}
  />
)

export async function accountsPage(context: ConsoleContext): Promise<Response> {
  const { db } = context.var.services
  const { rows, pager } = await paged(
    context,
    async (range) => withBalances(db, await listAccounts(db, {}, range)),
    (account) => account.number,
  )
  const opener = mayChange(context.var.caller, rolesTo.openAccount) && (
    <a class="button" href="/console/accounts/new">
      Open an account
    </a>
  )
  return listPage(
    context,
    { section: 'Accounts', note: 'Senders, and what we owe each of them', tabs: opener },
    <AccountTable rows={rows} />,
    pager,
  )
}

export async function accountOf(context: ConsoleContext): Promise<AccountWithBalance> {
  const { db } = context.var.services
  const found = await findAccount(db, context.req.param('id') ?? '')
  const [account] = found ? await withBalances(db, [found]) : []
  if (!account) throw missing('account')
  return account
}

function Details({ of, details }: { of: AccountWithBalance; details: HolderDetails }): Html {
  const limit = (amount: bigint | null): Child =>
    amount === null ? 'None' : <Amount of={money(amount, of.currency)} />
  return (
    <div class="card columns two">
      <Facts
        facts={{
          Country: countryName(of.country),
          Type: of.type && inWords(of.type),
          Born: of.birthDate,
          ...holderFacts(details),
          'External id': of.externalId && <Text of={of.externalId} />,
          Metadata: of.metadata && <Text of={JSON.stringify(of.metadata)} />,
          Opened: <Time at={of.createdAt} />,
          Erased: of.erasedAt && <Time at={of.erasedAt} />,
        }}
      />
      <Facts
        facts={{
          'Deposit reference': <span class="id">{depositReferenceOf(of.id)}</span>,
          'Transfer limit': limit(of.perTransferMax),
          'Daily limit': limit(of.perDayMax),
        }}
      />
    </div>
  )
}

export async function accountPage(context: ConsoleContext, services: Pick<Services, 'keyring'>): Promise<Response> {
  const { db } = context.var.services
  const account = await accountOf(context)
  const { id, number, currency, balance } = account
  const latest = await listTransfers(db, { account: number }, { limit: 5 })
  return page(
    context,
    { title: id, section: 'Accounts' },
    <>
      <Heading title={<Name of={account} />} note={<span class="id whole">{id}</span>}>
        <div class="filters">
          <a class="button quiet" href={`/console/accounts/${id}/money`}>
            Deposits and prices
          </a>
          <a class="button quiet" href={`/console/accounts/${id}/recipients`}>
            Saved recipients
          </a>
          {mayChange(context.var.caller, rolesToChangeAccount) && (
            <a class="button quiet" href={`/console/accounts/${id}/manage`}>
              {balance.frozen ? 'Unfreeze or change it' : 'Freeze or change it'}
            </a>
          )}
          {mayChange(context.var.caller, rolesTo.makeDraft) && (
            <a class="button quiet" href={`/console/drafts/new?account_id=${id}`}>
              Upload a payroll
            </a>
          )}
        </div>
      </Heading>
      <div class="columns three">
        <Tile label="Posted">
          <Amount of={balance.posted} />
        </Tile>
        <Tile label="Held for transfers">
          <Amount of={balance.held} />
        </Tile>
        <Tile label="Available">
          <Amount of={balance.available} />
        </Tile>
      </div>
      <Details of={account} details={detailsFor(services, context.var.caller, account)} />
      <Card title="Latest transfers" aside={<a href={`/console/transfers?account=${id}`}>See all</a>}>
        <TransferTable
          rails={context.var.services.settings.rails}
          rows={latest}
          empty="This account has sent nothing."
        />
      </Card>
      {await statementCard(context, { name: customerAccount(id), account: number, currency, normalSide: 'credit' })}
    </>,
  )
}
