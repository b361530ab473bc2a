/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { Journal } from '../../../../ledger/index.ts'
import { journalId } from '../../shapes/journals.ts'
import { type Html, inWords } from './html.ts'
import { Table } from './table.tsx'
import { Amount, LedgerAccount, Link, Time } from './values.tsx'

/** Each reversal stands beside the journal that it undoes. */
export function Journals({ journals }: { journals: Journal[] }): Html {
  const originals = journals.filter((journal) => journal.reverses === null)
  return (
    <div class="journals">
      {originals.map((journal) => {
        const reversal = journals.find(({ reverses }) => reverses === journal.id)
        if (!reversal) return <JournalTable journal={journal} title={inWords(journal.kind)} />
        return (
          <div class="reversed">
            <JournalTable journal={journal} title={inWords(journal.kind)} />
            <JournalTable journal={reversal} title={`Reversal of ${journal.kind}`} />
          </div>
        )
      })}
    </div>
  )
}

function JournalTable({ journal, title }: { journal: Journal; title: string }): Html {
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
          ['Account', ({ account, amount }) => <LedgerAccount name={account} currency={amount.currency} />],
          ['Debit', side('debit'), 'number'],
          ['Credit', side('credit'), 'number'],
        ]}
      />
    </article>
  )
}
