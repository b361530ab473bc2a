/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import { type AccountWithStanding, findAccount, listAccounts, withStandings } from '../../../records/accounts.ts'
import { listTransfers } from '../../../records/transfers/read.ts'
import { mayChange } from '../../access.ts'
import { Badge, Card, Heading, Tile } from '../ui/blocks.tsx'
import type { Html } from '../ui/html.ts'
import { listPage, page } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { TransferTable } from '../ui/transfer-table.tsx'
import { Amount, Link, Text } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'
import { missing } from './error.tsx'
import { statementCard } from './statement.tsx'

const Name = ({ of }: { of: AccountWithStanding }): Html => (
  <>
    <Text of={of.name} /> {of.standing.frozen && <Badge tone="bad">Frozen</Badge>}
  </>
)

export const AccountTable = ({ rows }: { rows: AccountWithStanding[] }): Html => (
  <Table
    layout="labelled"
    label="Table of accounts"
    rows={rows}
    empty="No accounts yet. POST /v1/accounts opens one."
    columns={[
      ['Account', ({ id }) => <Link to="account" id={id} />],
      ['Name', (account) => <Name of={account} />],
      ['Country', ({ country }) => country, 'wide'],
      ['Posted', ({ standing }) => <Amount of={standing.posted} />, 'number'],
      ['Held', ({ standing }) => <Amount of={standing.held} />, 'number'],
      ['Available', ({ standing }) => <Amount of={standing.available} />, 'number'],
    ]}
  />
)

export async function accountsPage(visit: Visit): Promise<Response> {
  const { db } = visit.var.services
  const { rows, pager } = await paged(
    visit,
    async (range) => withStandings(db, await listAccounts(db, {}, range)),
    (account) => account.number,
  )
  return listPage(
    visit,
    { section: 'Accounts', note: 'Senders, and what we owe each of them' },
    <AccountTable rows={rows} />,
    pager,
  )
}

export async function accountPage(visit: Visit): Promise<Response> {
  const { db } = visit.var.services
  const found = await findAccount(db, visit.req.param('id') ?? '')
  const [account] = found ? await withStandings(db, [found]) : []
  if (!account) throw missing('account')
  const { id, number, country, currency, standing } = account
  const latest = await listTransfers(db, { account: number }, { limit: 5 })
  return page(
    visit,
    { title: id, section: 'Accounts' },
    <>
      <Heading title={<Name of={account} />} note={[<span class="id whole">{id}</span>, ` · ${country}`]}>
        <div class="filters">
          <a class="button quiet" href={`/console/accounts/${id}/money`}>
            Deposits and prices
          </a>
          {mayChange(visit.var.caller, ['compliance', 'client']) && (
            <a class="button quiet" href={`/console/accounts/${id}/manage`}>
              {standing.frozen ? 'Unfreeze or change it' : 'Freeze or change it'}
            </a>
          )}
          {mayChange(visit.var.caller, 'client') && (
            <a class="button quiet" href={`/console/drafts/new?account_id=${id}`}>
              Upload a payroll
            </a>
          )}
        </div>
      </Heading>
      <div class="columns three">
        <Tile label="Posted">
          <Amount of={standing.posted} />
        </Tile>
        <Tile label="Held for transfers">
          <Amount of={standing.held} />
        </Tile>
        <Tile label="Available">
          <Amount of={standing.available} />
        </Tile>
      </div>
      <Card title="Latest transfers" aside={<a href={`/console/transfers?account=${id}`}>See all</a>}>
        <TransferTable rows={latest} empty="This account has sent nothing." />
      </Card>
      {await statementCard(visit, number, currency, 'credit')}
    </>,
  )
}
