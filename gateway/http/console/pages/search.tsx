/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { accountPrefixesIn } from '../../../operations/bank/deposit-reference.ts'
import { askNode } from '../../../operations/explorer/ask-node.ts'
import type { Services } from '../../../operations/services.ts'
import { withBalances } from '../../../records/accounts.ts'
import {
  hashesLike,
  idsLike,
  type Stretch,
  searchAccounts,
  searchTransfers,
  stretchBefore,
  transfersSearchedMax,
} from '../../../records/search.ts'
import { listTransfers } from '../../../records/transfers/read.ts'
import { pageQuery } from '../../schemas/common.ts'
import type { ConsoleContext } from '../context.ts'
import { readQuery, timeField } from '../read-input.ts'
import { Card, Facts, Heading, TimeField } from '../ui/blocks.tsx'
import { grouped, type Html, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { paged } from '../ui/table.tsx'
import { TransferTable } from '../ui/transfer-table.tsx'
import { Link, type Linked, pathTo, Text, Time } from '../ui/values.tsx'
import { AccountTable } from './accounts.tsx'
import { findJournal } from './journal.tsx'

type Place = [kind: Linked, id: string]

const kindsByPrefix: Record<string, Linked> = {
  tr: 'transfer',
  acct: 'account',
  batch: 'batch',
  draft: 'draft',
  rcp: 'recipient',
}

/** Text that fits one of these patterns links straight to its page, which says so if the thing does not exist. */
const kindsByPattern: [pattern: RegExp, kind: Linked, prefix: string][] = [
  [/^(case_\d{1,15})$/, 'case', ''],
  [/^(?:.*\/tx\/)?(?:0x)?(?![0-9a-f]{32}0{32})([0-9a-f]{64})$/, 'tx', '0x'],
  [/^(?:.*\/(?:address|token)\/)?(?:0x)?([0-9a-f]{40})$/, 'address', '0x'],
]

const namedBlock = /^(?:block#?|#|.*\/block\/)(\d{1,15})$/

// A transfer's id is also what an explorer shows as a `Settled` topic, padded with zeros, and the start of a payout's
// key.
const wholeId = /^(?:.*\/)?(?:tr_|acct_|batch_|draft_|rcp_|0x)?([0-9a-f]{32})(?:0{32}|:payout.*)?$/
const shortenedId = /^(?:tr_|acct_|batch_|draft_|rcp_|0x)?([0-9a-f]{6,32})(?:…|\.{3})([0-9a-f]{0,12})$/

/** What was pasted, without the controls and invisible marks that come along with it. */
const tidied = (pasted: string): string =>
  pasted.replace(/[\p{Control}\p{Surrogate}]/gu, ' ').replace(/^[\s\p{Format}]+|[\s\p{Format}]+$/gu, '')

/** If the node does not answer, the block is taken to exist, since its page can still show what the ledger has. */
async function mayExist(chain: Services['chain'], block: number): Promise<boolean> {
  const answer = await askNode(chain.viewBlock(block))
  return answer.kind !== 'answered' || answer.value !== null
}

/** The pages that text may name by an id, a hash, an address or a number. */
async function placesFor({ db, chain }: Pick<Services, 'db' | 'chain'>, text: string): Promise<Place[]> {
  const compact = text
    .toLowerCase()
    .replace(/[\s"'`,]/g, '')
    .replace(/^([^?#]*\/[^?#/]+)\/?(?:[?#].*)?$/, '$1')
  for (const [shape, kind, prefix] of kindsByPattern) {
    const [, id] = shape.exec(compact) ?? []
    if (id) return [[kind, prefix + id]]
  }
  const [, block] = namedBlock.exec(compact) ?? []
  if (block) return (await mayExist(chain, Number(block))) ? [['block', block]] : []
  const [, start = accountPrefixesIn(text)[0], end = ''] = wholeId.exec(compact) ?? shortenedId.exec(compact) ?? []
  if (start && end && compact.startsWith('0x')) return (await hashesLike(db, start, end)).map((hash) => ['tx', hash])
  if (start)
    return (await idsLike(db, start, end)).map((id) => [kindsByPrefix[id.split('_')[0] as string] as Linked, id])
  if (await findJournal(db, compact)) return [['journal', compact]]
  const isBlock = /^(0|[1-9]\d{0,14})$/.test(compact) && Number(compact) <= ((await chain.observedBlock(db)) ?? 0)
  return isBlock ? [['block', compact]] : []
}

const textLengthMax = 300
const othersShownMax = 10

export async function searchPage(context: ConsoleContext, services: Pick<Services, 'db' | 'chain'>): Promise<Response> {
  const { db } = services
  const text = tidied((context.req.query('q') ?? '').slice(0, textLengthMax))
  if (text === '') return page(context, { title: 'Search' }, [<Heading title="Search" />, <Hints />])

  const places = await placesFor(services, text)
  const [only] = places.length === 1 ? places : []
  // Text that is one of our ids needs no scan of the transfers, unless a caller has also used it as an external id.
  if (
    only?.[1] === text &&
    text.includes('_') &&
    (await listTransfers(db, { externalId: text }, { limit: 1 })).length === 0
  )
    return context.redirect(pathTo(...only), 303)

  const { cursor, until } = readQuery(context, { cursor: pageQuery.cursor, until: timeField })
  const stretch = await stretchBefore(db, { before: cursor, until })
  const [{ rows, hasMore, pager }, older, senders] = await Promise.all([
    paged(
      context,
      ({ limit }) => searchTransfers(db, context.var.services.settings.rails, text, stretch, limit),
      (transfer) => transfer.sequence,
    ),
    stretch.stopsAt ? listTransfers(db, { externalId: text }, { before: stretch.first, limit: othersShownMax }) : [],
    searchAccounts(db, text, othersShownMax),
  ])
  const stopsAt = hasMore ? undefined : stretch.stopsAt
  const matches = rows.length + older.length + senders.length
  // A block's number may also be a reference or a phone in transfers that were not scanned, so it does not redirect then.
  if (only && matches === 0 && !(only[0] === 'block' && (stopsAt || cursor || until)))
    return context.redirect(pathTo(...only), 303)
  const isEmpty = matches + places.length === 0
  const hasReadAll = !stopsAt && cursor === undefined && !until
  const lead = !isEmpty ? 'Results for' : hasReadAll ? 'Nothing matches' : 'Nothing in these transfers matches'

  return page(
    context,
    { title: 'Search' },
    <>
      <Heading title={[`${lead} “`, <Text of={text} />, '”']} />
      {places.length > 0 && (
        <Card title="By id or number">
          {places.map(([kind, id]) => (
            <Facts facts={{ [kind === 'tx' ? 'Transaction' : inWords(kind)]: <Link to={kind} id={id} whole /> }} />
          ))}
        </Card>
      )}
      {senders.length > 0 && (
        <Card title="Accounts">
          <AccountTable rows={await withBalances(db, senders)} />
        </Card>
      )}
      {rows.length > 0 && (
        <Card title="Transfers">
          <TransferTable rails={context.var.services.settings.rails} rows={rows} empty={null} />
          {pager}
        </Card>
      )}
      {older.length > 0 && (
        <Card title="Older transfers with this external id">
          <TransferTable rails={context.var.services.settings.rails} rows={older} empty={null} />
        </Card>
      )}
      {(stopsAt || until) && <FurtherBack text={text} until={until} stretch={{ ...stretch, stopsAt }} />}
      {isEmpty && <Hints />}
    </>,
  )
}

const FurtherBack = ({ text, until, stretch }: { text: string; until: Date | undefined; stretch: Stretch }): Html => (
  <Card title="Older transfers">
    {stretch.stopsAt && (
      <p>
        A search reads {grouped(transfersSearchedMax)} transfers, and this one stopped at <Time at={stretch.stopsAt} />.{' '}
        <a href={`?${new URLSearchParams({ q: text, cursor: String(stretch.first) })}`}>Look further back</a>
      </p>
    )}
    <form class="filters">
      <input type="hidden" name="q" value={text} />
      <TimeField label="Search back from (UTC)" name="until" value={until} />
      <button type="submit" class="quiet">
        Search
      </button>
    </form>
  </Card>
)

const Hints = (): Html => (
  <Card title="What you can search for">
    <Facts
      facts={{
        Ids: 'A transfer, account, batch, draft, case or journal, a deposit reference, or your own external id',
        Words: 'Any part of a reference, or words of a recipient’s or an account’s name, in any order',
        Payouts: 'A recipient’s whole number, or a receipt, spaced as you like',
        Chain: 'A transaction’s hash or an address, with or without 0x, or a block’s number',
      }}
    />
  </Card>
)
