/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import type { Child } from 'hono/jsx'
import { isMoot } from '../../../operations/cases.ts'
import { decideReviews, type Review, readReviews, reviewKinds } from '../../../operations/reviews.ts'
import { Problem } from '../../../platform/problem.ts'
import { caseId, findCase, listCases } from '../../../records/cases.ts'
import { listsInForce } from '../../../records/sanctions-lists.ts'
import { freshnessOf } from '../../../saga/lists.ts'
import { countryName } from '../../../screening/lists/countries.ts'
import { mayChange } from '../../access.ts'
import { validate } from '../../read-request.ts'
import { reviewDecisionsBody } from '../../shapes/screenings.ts'
import { type Form, readForm, refusal } from '../read-input.ts'
import { Badge, Card, Heading } from '../ui/blocks.tsx'
import { type Filled, filledIn, ReasonField, refusalNotice } from '../ui/fields.tsx'
import { counted, grouped, type Html, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { birthDatesOf, partyOf } from '../ui/review.tsx'
import { type Column, paged, Table } from '../ui/table.tsx'
import { Link, Text, Time } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'
import { isRepeat } from './case.tsx'

const tones = { fresh: 'good', ageing: 'warn', stale: 'bad' } as const

export const reviewsPage = (visit: Visit): Promise<Response> => show(visit)

export async function decideMany(visit: Visit, services: Parameters<typeof decideReviews>[0]): Promise<Response> {
  const form = await readForm(visit)
  async function decide(): Promise<Response> {
    const chosen = Object.keys(form).filter((name) => name.startsWith('case_'))
    const { ids, ...resolution } = validate(reviewDecisionsBody, {
      ids: chosen,
      decision: form.decision,
      reason: form.reason,
    })
    const outcomes = await decideReviews(services, ids, { ...resolution, actor: visit.var.caller })
    const refused: string[] = []
    for (const { id, refusal } of outcomes)
      if (refusal && !isRepeat(visit, await findCase(services.db, id), form)) refused.push(`${id}: ${refusal.message}`)
    if (refused.length === 0) return visit.redirect('/console/reviews', 303)
    const title = `${counted(outcomes.length - refused.length, 'review')} decided, and ${refused.length} refused.`
    return show(visit, form, { title, problem: new Problem('decision_refused', refused.join(' ')) })
  }
  return decide().catch((error) => show(visit, form, { title: 'Nothing was decided.', problem: refusal(error) }))
}

const details = (parts: (string | null | undefined)[]): Html => (
  <div class="muted">{parts.filter(Boolean).join(' · ')}</div>
)

function ours(review: Review): Child {
  const sides = new Map(
    review.matches.map((match) => [match.of_held_name ? 'name at the provider' : match.party, match]),
  )
  return [...(sides.size > 0 ? sides : [['recipient', { party: 'recipient' }] as const])].map(([side, match]) => {
    const { name, birthDate, country } = partyOf(review, match)
    return [<Text of={name} />, details([inWords(side), birthDate, countryName(country)])]
  })
}

/** Every reason and every match is shown, since an approval clears them all. */
const theirs = ({ matches, reasons }: Review): Child => [
  matches.map((match) => {
    const { list, name, score, entry } = match
    const places = entry.countries?.map(countryName).join(', ')
    return [
      <Text of={name} />,
      details([`${list} ${score.toFixed(2)}`, birthDatesOf(match).join(', '), places, entry.programs.join(', ')]),
    ]
  }),
  reasons.map((reason) => reason !== 'name_match' && <Badge tone="warn">{inWords(reason)}</Badge>),
]

async function show(visit: Visit, form: Form = {}, refused?: { title: string; problem: Problem }): Promise<Response> {
  const { db, settings, now } = visit.var.services
  const { rows, pager } = await paged(
    visit,
    (range) => listCases(db, { status: 'open', kinds: reviewKinds }, range),
    (item) => item.id,
  )
  const mayDecide = rows.length > 0 && mayChange(visit.var.caller, 'compliance')
  const choice: Column<Review> = [
    'Choose',
    ({ item }) => (
      <input type="checkbox" name={caseId(item)} checked={caseId(item) in form} aria-label={`Choose ${caseId(item)}`} />
    ),
  ]
  return page(
    visit,
    { title: 'Reviews', section: 'Cases', status: refused?.problem.status },
    <>
      <Heading
        title="Reviews"
        note="Each party beside the entries that it resembles. A case shows which words matched."
      />
      {refused && refusalNotice(refused.title, refused.problem)}
      <form method="post" class="columns one">
        <Card title="Open reviews">
          <Table
            label="Table of reviews"
            rows={await readReviews(db, rows)}
            empty="Nobody is waiting for a review."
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
              ['Resembles', theirs],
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
          ]}
        />
      </Card>
    </>,
  )
}

const Freshness = ({ of }: { of: keyof typeof tones }): Html => <Badge tone={tones[of]}>{inWords(of)}</Badge>

const effects = {
  approve: 'The matches shown are cleared for each party, and the transfers that still wait go on.',
  reject: 'The transfers end, and an account holder under review is frozen.',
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
