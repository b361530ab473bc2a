/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { z } from 'zod'
import { money } from '../../../../ledger/index.ts'
import { isMoot } from '../../../operations/cases.ts'
import { decideReviews, type Review, readReviews, reviewKinds } from '../../../operations/reviews.ts'
import { Problem } from '../../../platform/problem.ts'
import { countryName } from '../../../platform/written-countries.ts'
import { type Case, caseId, findCase, listCases } from '../../../records/cases.ts'
import { listsInForce } from '../../../records/sanctions-lists.ts'
import { freshnessOf } from '../../../saga/lists.ts'
import { mayChange } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { reviewDecisionsBody, reviewsAtOnceMax } from '../../schemas/screenings.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, readQuery } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Badge, Card, Heading } from '../ui/blocks.tsx'
import { type Filled, filledIn, ReasonField, refusalNotice } from '../ui/fields.tsx'
import { counted, grouped, type Html, inPlainWords, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { birthDatesOf } from '../ui/review.tsx'
import { type Column, paged, Table } from '../ui/table.tsx'
import { Amount, Customer, Link, Text, Time } from '../ui/values.tsx'
import { isRepeat } from './case.tsx'

const tones = { fresh: 'good', ageing: 'warn', stale: 'bad' } as const

const decidedAs = { approve: 'approved', reject: 'rejected', block: 'blocked' }

export const reviewsPage = (context: ConsoleContext): Promise<Response> => show(context)

export async function decideMany(
  context: ConsoleContext,
  services: Parameters<typeof decideReviews>[0],
): Promise<Response> {
  async function decide(form: Form): Promise<Flash | Response> {
    const chosen = Object.keys(form).filter((name) => name.startsWith('case_'))
    const { ids, ...resolution } = validate(reviewDecisionsBody, {
      ids: chosen,
      decision: form.decision,
      reason: form.reason,
    })
    const outcomes = await decideReviews(services, ids, { ...resolution, actor: context.var.caller })
    const refused: string[] = []
    for (const { id, refusal } of outcomes)
      if (refusal && !isRepeat(context, await findCase(services.db, id), form))
        refused.push(`${id}: ${inPlainWords(refusal)}`)
    if (refused.length === 0) {
      const title = `${counted(outcomes.length, 'review')} ${decidedAs[resolution.decision]}.`
      const ended = outcomes.filter(({ note }) => note).length
      const exception =
        resolution.decision === 'block'
          ? 'the transfer no longer waited for the review, or its provider may have it. Each case says what is blocked.'
          : 'the transfer had ended already, so only the finding is recorded.'
      const detail = ended > 0 ? `For ${grouped(ended)}, ${exception}` : undefined
      return { to: '/console/reviews', title, detail }
    }
    const title = `${counted(outcomes.length - refused.length, 'review')} decided, and ${refused.length} refused.`
    return show(context, form, { title, problem: new Problem('decision_refused', refused.join(' ')) })
  }
  return submit(context, decide, (form, problem) => show(context, form, { title: 'Nothing was decided.', problem }))
}

const details = (parts: (string | null | undefined)[]): Html => (
  <div class="muted">{parts.filter(Boolean).join(' · ')}</div>
)

function ours({ matches, recipient, senderAsSent }: Review): Child {
  const sideOf = (match: Review['matches'][number]): string =>
    match.of_held_name ? 'name at the provider' : match.of_new_details ? 'sender, as changed since' : match.party
  const sides = new Map(matches.map((match) => [sideOf(match), match.screened]))
  const shown = sides.size > 0 ? [...sides] : [['recipient', recipient ?? senderAsSent] as const]
  return shown.map(([side, { name, birthDate, country }]) => [
    <Text of={name} />,
    details([inWords(side), birthDate, countryName(country)]),
  ])
}

/** Every reason and every match is shown, since an approval clears them all. */
const theirs = ({ matches, reasons, sender }: Review): Child => [
  matches.map((match) => {
    const { list, name, score, entry } = match
    const places = entry.countries?.map(countryName).join(', ')
    return [
      <Text of={name} />,
      details([`${list} ${score.toFixed(2)}`, birthDatesOf(match).join(', '), places, entry.programs.join(', ')]),
    ]
  }),
  reasons.map(
    (reason) =>
      reason !== 'name_match' && (
        <div>
          <Badge tone="warn">{inWords(reason)}</Badge> {limitOf(reason, sender)}
        </div>
      ),
  ),
]

const limitFields = { over_transfer_limit: 'perTransferMax', over_daily_limit: 'perDayMax' } as const
const isOfLimit = (reason: string): reason is keyof typeof limitFields => reason in limitFields

function limitOf(reason: string, sender: Review['sender']): Child {
  if (!isOfLimit(reason)) return null
  const limit = sender[limitFields[reason]]
  return limit === null ? 'There is none now' : ['The limit is now ', <Amount of={money(limit, sender.currency)} />]
}

/** Choosing a group shows all its reviews on one page, ticked, so that nobody decides a review without seeing it. */
const groups = {
  all: { text: 'Choose all', holds: (): boolean => true },
  limits: {
    text: 'Choose all that are only over a limit',
    holds: ({ reasons }: Review): boolean => reasons.every(isOfLimit),
  },
}

async function reviewsShown(context: ConsoleContext): Promise<{ reviews: Review[]; pager: Child; areChosen: boolean }> {
  const { db } = context.var.services
  const open = (range: { before?: number; limit: number }): Promise<Case[]> =>
    listCases(db, { status: 'open', kinds: reviewKinds }, range)
  const { choose } = readQuery(context, { choose: z.enum(['all', 'limits']).optional() })
  const links = choose && { first: 'Newest', next: 'Older', path: '', size: reviewsAtOnceMax }
  const { rows, pager } = await paged(context, open, (item) => item.id, links)
  const reviews = await readReviews(context.var.services, rows)
  return { reviews: choose ? reviews.filter(groups[choose].holds) : reviews, pager, areChosen: choose !== undefined }
}

async function show(
  context: ConsoleContext,
  form: Form = {},
  refused?: { title: string; problem: Problem },
): Promise<Response> {
  const { db, settings, now } = context.var.services
  const { reviews, pager, areChosen } = await reviewsShown(context)
  const mayDecide = reviews.length > 0 && mayChange(context.var.caller, rolesTo.decideReviews)
  const isTicked = (item: Case): boolean => (refused ? caseId(item) in form : areChosen)
  const choosers = areChosen
    ? [`${counted(reviews.length, 'review')} chosen. `, <a href="/console/reviews">Choose none</a>]
    : mayDecide &&
      Object.entries(groups).map(([name, { text }], at) => [at > 0 && ' · ', <a href={`?choose=${name}`}>{text}</a>])
  const choice: Column<Review> = [
    'Choose',
    ({ item }) => (
      <input type="checkbox" name={caseId(item)} checked={isTicked(item)} aria-label={`Choose ${caseId(item)}`} />
    ),
  ]
  return page(
    context,
    { title: 'Reviews', section: 'Cases', status: refused?.problem.status },
    <>
      <Heading
        title="Reviews"
        note="Each party beside the entries that it resembles. A case shows which words matched."
      />
      {refused && refusalNotice(refused.title, refused.problem)}
      <form method="post" class="columns one">
        <Card title="Open reviews" aside={choosers}>
          <Table
            label="Table of reviews"
            rows={reviews}
            empty={areChosen ? 'No open review here is of that kind.' : 'Nobody is waiting for a review.'}
            columns={[
              ...(mayDecide ? [choice] : []),
              [
                'Case',
                ({ item, transfer }) => [
                  <Link to="case" id={caseId(item)} />,
                  isMoot(item, transfer) && details(['Transfer ended']),
                ],
              ],
              ['Party', ours],
              ['Why', theirs],
              [
                'Amount',
                ({ transfer, sender }) =>
                  transfer && [
                    <Amount of={transfer.send} />,
                    <div class="muted">
                      from <Customer id={sender.id} name={sender.name} />
                    </div>,
                  ],
              ],
            ]}
          />
          {pager}
        </Card>
        {mayDecide && <DecisionCard filled={filledIn(form, refused?.problem)} />}
      </form>
      <Card title="Lists in force">
        <Table
          label="Table of sanctions lists"
          rows={await listsInForce(db)}
          empty="No list is loaded, so every transfer goes to review."
          columns={[
            ['List', ({ list, source }) => (source === 'sample' ? 'Sample' : list)],
            ['Version', ({ version }) => version, 'number'],
            ['Entries', ({ entryCount }) => grouped(String(entryCount)), 'number'],
            ['Refreshed', ({ checkedAt }) => <Time at={checkedAt} />],
            ['State', (list) => <Freshness of={freshnessOf(list, settings, now())} />],
            ['Warnings', ({ failure, warnings }) => <p class="prose">{[failure ?? [], warnings].flat().join(' ')}</p>],
          ]}
        />
      </Card>
    </>,
  )
}

const Freshness = ({ of }: { of: keyof typeof tones }): Html => <Badge tone={tones[of]}>{inWords(of)}</Badge>

const effects = {
  approve: 'The matches shown are cleared for each party, and the transfers that still wait go on.',
  reject: 'The transfers end, and a sender or an account holder with a match is frozen.',
  block:
    'Transfers with a match or a flag end, and their money is kept until two people release it. A matched sender is frozen.',
}

const DecisionCard = ({ filled }: { filled: Filled }): Html => (
  <Card title="Decide those chosen">
    <div class="form">
      <fieldset>
        <legend>What should happen?</legend>
        {Object.entries(effects).map(([decision, effect]) => (
          <label class="choice">
            <input type="radio" name="decision" value={decision} checked={filled.form.decision === decision} required />
            {inWords(decision)} <span class="muted">{effect}</span>
          </label>
        ))}
      </fieldset>
      <ReasonField filled={filled} />
      <button type="submit">Record the decisions</button>
    </div>
  </Card>
)
