/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Services } from '../../../operations/services.ts'
import { withStandings } from '../../../records/accounts.ts'
import { searchAccounts, searchTransfers } from '../../../records/search.ts'
import { listTransfers } from '../../../records/transfers/read.ts'
import { Card, Facts, Heading, Notice } from '../ui/blocks.tsx'
import type { Html } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { paged } from '../ui/table.tsx'
import { TransferTable } from '../ui/transfer-table.tsx'
import { Link, Text } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'
import { AccountTable } from './accounts.tsx'

const pagesByShape: [shape: RegExp, path: string][] = [
  // A transfer's id is also what an explorer shows as a `Settled` topic, padded with zeros.
  [/^(?:tr_|0x)?([0-9a-f]{32})(?:0{32})?$/, 'transfers/tr_'],
  [/^(acct_[0-9a-f]{32})$/, 'accounts/'],
  [/^(batch_[0-9a-f]{32})$/, 'batches/'],
  [/^(draft_[0-9a-f]{32})$/, 'drafts/'],
  [/^(case_\d{1,15})$/, 'cases/'],
  [/^(?:.*\/tx\/)?(?:0x)?([0-9a-f]{64})$/, 'tx/0x'],
  [/^(?:.*\/address\/)?(?:0x)?([0-9a-f]{40})$/, 'address/0x'],
  [/^(?:block#?|.*\/block\/)(\d{1,15})$/, 'block/'],
]

/** What was pasted, without the controls and invisible marks that come along with it. */
export const tidied = (pasted: string): string =>
  pasted.replace(/[\p{Control}\p{Surrogate}]/gu, ' ').replace(/^[\s\p{Format}]+|[\s\p{Format}]+$/gu, '')

/** The page for text that has the shape of an id, a hash or an address. */
export function pageFor(text: string): string | undefined {
  const compact = text.toLowerCase().replace(/[\s"'`,]/g, '')
  for (const [shape, path] of pagesByShape) {
    const [, id] = shape.exec(compact) ?? []
    if (id) return `/console/${path}${id}`
  }
  return undefined
}

const textLengthMax = 300
const accountsShownMax = 10

export async function searchPage(visit: Visit, services: Pick<Services, 'db' | 'chain'>): Promise<Response> {
  const { db } = services
  const text = tidied((visit.req.query('q') ?? '').slice(0, textLengthMax))
  if (text === '') return page(visit, { title: 'Search' }, [<Heading title="Search" />, <Hints />])

  // A caller's own id may have the shape of one of ours.
  const direct = pageFor(text)
  if (direct && (await listTransfers(db, { externalId: text }, { limit: 1 })).length === 0)
    return visit.redirect(direct, 303)

  const [{ rows, pager }, senders, block] = await Promise.all([
    paged(
      visit,
      (range) => searchTransfers(db, text, range),
      (transfer) => transfer.sequence,
    ),
    searchAccounts(db, text, accountsShownMax),
    blockNamed(services, text),
  ])
  const isEmpty = rows.length + senders.length === 0
  if (isEmpty && block !== undefined) return visit.redirect(`/console/block/${block}`, 303)

  return page(
    visit,
    { title: 'Search' },
    <>
      <Heading title={[isEmpty ? 'Nothing matches “' : 'Results for “', <Text of={text} />, '”']} />
      {block !== undefined && (
        <Notice tone="neutral" title="Looking for a block?">
          See block <Link to="block" id={block} />.
        </Notice>
      )}
      {senders.length > 0 && (
        <Card title="Accounts">
          <AccountTable rows={await withStandings(db, senders)} />
        </Card>
      )}
      {rows.length > 0 && (
        <Card title="Transfers">
          <TransferTable rows={rows} empty={null} />
          {pager}
        </Card>
      )}
      {isEmpty && <Hints />}
    </>,
  )
}

/** How far past the books a number may be and still be taken for a block: a day of Base's. */
const blocksAheadMax = 43_200

async function blockNamed({ db, chain }: Pick<Services, 'db' | 'chain'>, text: string): Promise<number | undefined> {
  const digits = text.replace(/^#|[\s,]/g, '')
  if (!/^(0|[1-9]\d{0,14})$/.test(digits)) return undefined
  return Number(digits) <= ((await chain.observedBlock(db)) ?? 0) + blocksAheadMax ? Number(digits) : undefined
}

const Hints = (): Html => (
  <Card title="What you can search for">
    <Facts
      facts={{
        Ids: 'A transfer, account, batch, draft or case, or your own external id',
        Words: 'Any part of a reference, a recipient’s name or an account’s name',
        Payouts: 'A whole phone number, IBAN, account number or receipt, spaced as you like',
        Chain: 'A transaction’s hash or an address, with or without 0x, or a block’s number',
      }}
    />
  </Card>
)
