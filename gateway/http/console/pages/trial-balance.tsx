/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { type Currency, money, type TrialBalanceLine, trialBalance } from '../../../../ledger/index.ts'
import type { Database } from '../../../platform/database.ts'
import { customerAccount, inBookOrder } from '../../../records/chart.ts'
import type { ConsoleContext } from '../context.ts'
import { readQuery, timeField } from '../read-input.ts'
import { Badge, Card, Empty, Heading, TimeField } from '../ui/blocks.tsx'
import { counted, type Html } from '../ui/html.ts'
import { customerNamesOf } from '../ui/journals.tsx'
import { page } from '../ui/page.tsx'
import { Table } from '../ui/table.tsx'
import { Amount, LedgerAccount, Time } from '../ui/values.tsx'

const customersListedMax = 20

export async function trialBalancePage(context: ConsoleContext): Promise<Response> {
  const { as_of: asOf } = readQuery(context, { as_of: timeField })
  const balances = await trialBalance(context.var.services.db, asOf)
  const names = await listedCustomers(context.var.services.db, balances)
  return page(
    context,
    { title: 'Trial balance', section: 'Ledger' },
    <>
      <Heading title="Trial balance" note={asOf ? ['As of ', <Time at={asOf} />] : 'As of now'}>
        <form class="filters">
          <TimeField label="As of (UTC)" name="as_of" value={asOf} />
          <button type="submit">Show</button>
          <button type="submit" class="quiet" formaction="/console/ledger/export" name="format" value="csv">
            Export CSV
          </button>
          <button type="submit" class="quiet" formaction="/console/ledger/export" name="format" value="hledger">
            Export for hledger
          </button>
        </form>
      </Heading>
      {balances.length === 0 && <Empty>Nothing had been posted by then.</Empty>}
      {currenciesIn(balances).map((currency) => {
        const rows = balances.filter(({ balance }) => balance.currency === currency)
        return <CurrencyCard currency={currency} rows={rows} names={names} asOf={asOf} />
      })}
    </>,
  )
}

const currenciesIn = (balances: TrialBalanceLine[]): Currency[] =>
  inBookOrder(balances.map(({ balance }) => balance.currency))

const isCustomer = ({ account }: TrialBalanceLine): boolean => account.startsWith(customerAccount(''))

/** Customers' names by ledger account, in the currencies that have few enough customers to list them. */
function listedCustomers(db: Database, balances: TrialBalanceLine[]): Promise<Map<string, string>> {
  const listed = currenciesIn(balances)
    .map((currency) => balances.filter((row) => isCustomer(row) && row.balance.currency === currency))
    .flatMap((rows) => (rows.length <= customersListedMax ? rows : []))
  return customerNamesOf(db, listed)
}

const sum = (amounts: bigint[]): bigint => amounts.reduce((total, amount) => total + amount, 0n)

function CurrencyCard({
  currency,
  rows,
  names,
  asOf,
}: {
  currency: Currency
  rows: TrialBalanceLine[]
  names: Map<string, string>
  asOf?: Date
}): Html {
  const lines = linesOf(rows, currency, names, asOf)
  const amounts = lines.map((line) => line.amount)
  const [debits, credits] = [sum(amounts.filter((each) => each > 0n)), -sum(amounts.filter((each) => each < 0n))]
  const shown = (amount: bigint): Html => <Amount of={money(amount, currency)} />
  const badge = debits === credits ? <Badge tone="good">Balanced</Badge> : <Badge tone="bad">Not balanced</Badge>
  return (
    <Card title={currency} aside={badge}>
      <Table
        layout="stacked entries"
        label={`Balances in ${currency}`}
        rows={lines}
        columns={[
          ['Account', ({ account }) => account],
          ['Debit', ({ amount }) => amount >= 0n && shown(amount), 'number'],
          ['Credit', ({ amount }) => amount < 0n && shown(-amount), 'number'],
        ]}
        totals={['Total', shown(debits), shown(credits)]}
      />
    </Card>
  )
}

/** Where a currency has many customers, they are summed in one line that links to the list of accounts. */
function linesOf(
  rows: TrialBalanceLine[],
  currency: Currency,
  names: Map<string, string>,
  asOf?: Date,
): { account: Child; amount: bigint }[] {
  const customers = rows.filter(isCustomer)
  return rows.flatMap((row) => {
    if (!isCustomer(row) || customers.length <= customersListedMax) {
      const account = <LedgerAccount name={row.account} currency={currency} asOf={asOf} customerNames={names} />
      return { account, amount: row.balance.amount }
    }
    if (row !== customers[0]) return []
    const account = (
      <a class="account" href="/console/accounts">
        {customerAccount('')} {counted(customers.length, 'account')}
      </a>
    )
    return { account, amount: sum(customers.map(({ balance }) => balance.amount)) }
  })
}
