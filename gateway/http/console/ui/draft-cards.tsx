/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { type Money, money } from '../../../../ledger/index.ts'
import type { RailRegistry } from '../../../../rails/index.ts'
import { moneyOf } from '../../../operations/drafts/approve.ts'
import type { NamedFinding } from '../../../operations/drafts/findings.ts'
import type { ShownRow } from '../../../operations/drafts/rows.ts'
import type { Layout } from '../../../payroll/read-payroll.ts'
import type { Finding } from '../../../payroll/table.ts'
import type { DraftStatus, DraftSummary } from '../../../records/drafts.ts'
import { Badge, Card, Facts, Notice, Tile, type Tone } from './blocks.tsx'
import { counted, grouped, type Html, inPlainWords, inWords, shortened } from './html.ts'
import { fieldInWords, recipientFacts } from './rails.tsx'
import { Table } from './table.tsx'
import { Amount, Customer, Link, Text } from './values.tsx'

const badges: Record<DraftStatus, [Tone, string]> = {
  invalid: ['bad', 'Has errors'],
  ready: ['busy', 'To approve'],
  approved: ['good', 'Approved'],
  discarded: ['neutral', 'Discarded'],
}

export const DraftBadge = ({ status }: { status: DraftStatus }): Html => (
  <Badge tone={badges[status][0]}>{badges[status][1]}</Badge>
)

export const titleOf = ({ id, name, retryOf, repeatOf }: DraftSummary): string =>
  name || (retryOf ? `Retry of ${shortened(retryOf)}` : repeatOf ? `Repeat of ${shortened(repeatOf)}` : shortened(id))

export function DraftFigures({ draft, balanceAfter }: { draft: DraftSummary; balanceAfter?: Money }): Html {
  const { totals, rowCount, transferCount, sender } = draft
  const { corridor, fxSpread, network } = totals.fees
  const fees = [corridor, fxSpread, network].reduce((sum, fee) => sum + moneyOf(fee).amount, 0n)
  const parts = `${grouped(corridor.amount)} corridor · ${grouped(fxSpread.amount)} FX spread · ${grouped(network.amount)} network`
  const from = <Customer id={sender.id} name={draft.accountName} />
  return (
    <div class="columns four">
      <Tile label="Recipients get" note={`${counted(transferCount, 'payment')}, from ${counted(rowCount, 'row')}`}>
        {totals.receive.map((total) => (
          <span class="line">
            <Amount of={moneyOf(total)} />
          </span>
        ))}
      </Tile>
      <Tile label="Fees" note={parts}>
        <Amount of={money(fees, sender.currency)} />
      </Tile>
      <Tile label="Total, with fees" note={['from ', from]}>
        <Amount of={moneyOf(totals.send)} />
      </Tile>
      {balanceAfter && (
        <Tile label="Balance afterwards" note="if it is approved now">
          <Amount of={balanceAfter} />
        </Tile>
      )}
    </div>
  )
}

const findingsShownMax = 200

interface FindingsProps {
  rails: RailRegistry
  /** Such as a link to them all. */
  aside: Child
  noun: 'error' | 'warning'
  findings: (Finding & Partial<NamedFinding>)[]
}

/** A long list is cut to the first few findings of every kind, so that a common kind does not hide a rare one. */
export function Findings({ rails, aside, noun, findings }: FindingsProps): Html | null {
  if (findings.length === 0) return null
  const eachKindMax = Math.max(findingsShownMax / new Set(findings.map(({ code }) => code)).size, 1)
  const seen = new Map<string, number>()
  const isAmongFirst = ({ code }: Finding): boolean =>
    (seen.set(code, (seen.get(code) ?? 0) + 1).get(code) as number) <= eachKindMax
  const shown = findings.length <= findingsShownMax ? findings : findings.filter(isAmongFirst)
  const note = (
    <>
      {shown.length < findings.length && `${shown.length} are shown. `}
      {aside}
    </>
  )
  return (
    <Card title={counted(findings.length, noun)} aside={note}>
      <Table
        layout="stacked findings"
        label={`Table of ${noun}s`}
        rows={shown}
        columns={[
          [
            'Line',
            ({ line }) => <Badge tone={noun === 'error' ? 'bad' : 'warn'}>{line ? `Line ${line}` : 'All'}</Badge>,
          ],
          [
            'Field',
            ({ field }) => field && fieldInWords(rails, /^(account_id|sender\.)/.test(field) ? 'account' : field),
          ],
          [
            'What is wrong',
            (finding) => (
              <span class="prose">
                {finding.name && [
                  <strong>
                    <Text of={finding.name} />
                  </strong>,
                  ': ',
                ]}
                {inPlainWords(finding)}
              </span>
            ),
          ],
        ]}
      />
    </Card>
  )
}

export const DraftRows = ({
  rails,
  rows,
  mayRemove,
}: {
  rails: RailRegistry
  rows: ShownRow[]
  mayRemove: boolean
}): Html => (
  <Table
    label="Table of rows"
    rows={rows}
    columns={[
      [
        'Line',
        ({ line, position }) =>
          mayRemove ? (
            <label class="choice">
              <input type="checkbox" name={`line.${position}`} value={line} aria-label={`Take line ${line} out`} />
              {line}
            </label>
          ) : (
            line
          ),
      ],
      [
        'Recipient',
        ({ recipient, heldName, failed, paidAs }) => [
          <Text of={recipient.name} />,
          heldName && (
            <span class="line muted">
              Held by <Text of={heldName} />
            </span>
          ),
          failed && (
            <span class="line muted prose">
              <a href={`/console/transfers/${failed.id}`}>Its last try</a> failed. {failed.progress.failure?.message}
            </span>
          ),
          paidAs && (
            <span class="line fault">
              It has been sent since, as <Link to="transfer" id={paidAs} />
            </span>
          ),
        ],
      ],
      ['Gets', ({ receive }) => <Amount of={receive} />, 'number'],
      [
        'Account',
        ({ rail, recipient }) => (
          <span class="id whole">
            {Object.values(recipientFacts(rails.get(rail), recipient))
              .join(' ')
              .trim()}
          </span>
        ),
      ],
      ['Rail', ({ rail }) => rails.titleOf(rail)],
      ['Reference', ({ reference }) => reference && <Text of={reference} />],
      ['Purpose', ({ purpose }) => purpose && inWords(purpose)],
      ['Costs', ({ send }) => <Amount of={send} />, 'number'],
    ]}
  />
)

type LayoutProps = { rails: RailRegistry; layout: Layout }

/** Shows the column choices remembered from an earlier upload, since a wrong one would otherwise repeat unseen. */
export function Remembered({ rails, layout: { columns, remembered } }: LayoutProps): Html | null {
  const { fields, amountCurrency } = remembered
  const sides: Record<string, string> = { send: 'what is sent', receive: 'what is received' }
  const choices = [
    ...fields.map(
      (field) => `${fieldInWords(rails, field)} ${columns[field] ? `from “${columns[field]}”` : 'ignored'}`,
    ),
    ...(amountCurrency
      ? [`Amounts ${sides[amountCurrency] ? `are ${sides[amountCurrency]}` : `in ${amountCurrency}`}`]
      : []),
  ]
  if (choices.length === 0) return null
  return (
    <Notice tone="neutral" title="It was read as the account last chose for this header:">
      {choices.join(' · ')}
    </Notice>
  )
}

export function FileCard({ rails, layout: { sheet, headings, columns, skipped } }: LayoutProps): Html {
  const used = Object.entries(columns)
  const unused = headings.filter((heading) => !used.some(([, each]) => each === heading))
  const facts = {
    Sheet: sheet,
    Columns: used.map(([field, heading]) => `${fieldInWords(rails, field)} from “${heading}”`).join(' · '),
    'Not used': unused.join(' · '),
    'Not payments': skipped.map(({ line, reason }) => `Line ${line} (${reason})`).join(' · '),
  }
  return (
    <Card title="How the file was read">
      <Facts facts={facts} />
    </Card>
  )
}
