/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { Journal } from '../../../../ledger/index.ts'
import type { Database } from '../../../platform/database.ts'
import { accountsById } from '../../../records/accounts.ts'
import { customerAccount } from '../../../records/chart.ts'
import { journalId } from '../../schemas/journals.ts'
import { type Html, inWords } from './html.ts'
import { Table } from './table.tsx'
import { Amount, LedgerAccount, Link, Time } from './values.tsx'

/** The names of the customers among these entries or balances, by their ledger account. */
export async function customerNamesOf(db: Database, rows: { account: string }[]): Promise<Map<string, string>> {
  const prefix = customerAccount('')
  const ids = rows.flatMap(({ account }) => (account.startsWith(prefix) ? account.slice(prefix.length) : []))
  return new Map([...(await accountsById(db, ids))].map(([id, { name }]) => [customerAccount(id), name]))
}

type Holders = { customerNames?: Map<string, string> }

/** Each reversal stands beside the journal that it undoes. */
export function Journals({ journals, customerNames }: { journals: Journal[] } & Holders): Html {
  const originals = journals.filter(({ reverses }) => !journals.some(({ id }) => id === reverses))
  return (
    <div class="journals">
      {originals.map((journal) => {
        const reversal = journals.find(({ reverses }) => reverses === journal.id)
        if (!reversal)
          return <JournalTable journal={journal} title={inWords(journal.kind)} customerNames={customerNames} />
        return (
          <div class="reversed">
            <JournalTable journal={journal} title={inWords(journal.kind)} customerNames={customerNames} />
            <JournalTable journal={reversal} title={`Reversal of ${journal.kind}`} customerNames={customerNames} />
          </div>
        )
      })}
    </div>
  )
}

function JournalTable({ journal, title, customerNames }: { journal: Journal; title: string } & Holders): Html {
  const side =
    (wanted: 'debit' | 'credit') =>
    ({ direction, amount }: Journal['entries'][number]): Child =>
      direction === wanted && <Amount of={amount} />
  return (
    <article class="journal">
      <header>
        <h3>{title}</h3>
        <span class="muted">
          <Link to="journal" id={journalId(journal.id)} /> · <Time at={journal.postedAt} />
        </span>
      </header>
      <Table
        layout="stacked entries"
        label={`Entries of ${journalId(journal.id)}`}
        rows={journal.entries}
        columns={[
          [
            'Account',
            ({ account, amount }) => (
              <LedgerAccount name={account} currency={amount.currency} customerNames={customerNames} />
            ),
          ],
          ['Debit', side('debit'), 'number'],
          ['Credit', side('credit'), 'number'],
        ]}
      />
    </article>
  )
}
