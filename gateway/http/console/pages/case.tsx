/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { readFindings } from '../../../operations/activity/cases.ts'
import { type CaseServices, isMoot, resolveCase } from '../../../operations/cases.ts'
import { allowedDecisions } from '../../../operations/decisions.ts'
import { isBreakUnresolved, remedyOfCase } from '../../../operations/reconciliation/remedies.ts'
import { readReviews, reviewKinds } from '../../../operations/reviews.ts'
import { Problem } from '../../../platform/problem.ts'
import { type Case, caseId, type Decision, findCase } from '../../../records/cases.ts'
import { authorize, mayChange, readersOfCase, roleForCase } from '../../access.ts'
import { validate } from '../../read-request.ts'
import { resolutionBody } from '../../schemas/cases.ts'
import type { ConsoleContext } from '../context.ts'
import type { Form } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Card, Empty, Facts, Heading, Notice } from '../ui/blocks.tsx'
import { CaseBadge, CaseFacts, type CaseInContext, overruling } from '../ui/case-facts.tsx'
import { effectsOf } from '../ui/decision-effects.ts'
import { evidence } from '../ui/evidence.tsx'
import { type Filled, filledIn, Input, ReasonField, refusalNotice } from '../ui/fields.tsx'
import { FindingCard } from '../ui/findings.tsx'
import { type Html, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { RemedyCard } from '../ui/remedy.tsx'
import { MatchCard } from '../ui/review.tsx'
import { Text, Time } from '../ui/values.tsx'
import { inContext } from './cases.tsx'
import { missing } from './error.tsx'

async function caseOf(context: ConsoleContext): Promise<Case> {
  const item = await findCase(context.var.services.db, context.req.param('id') ?? '')
  if (!item) throw missing('case')
  authorize(context.var.caller, { access: readersOfCase(item.kind), method: 'get' })
  return item
}

export const casePage = async (context: ConsoleContext): Promise<Response> => show(context, await caseOf(context))

/** Whether this caller has just made the same decision. The second click of a double click then counts as a success. */
export function isRepeat(context: ConsoleContext, item: Case | undefined, { decision, reason }: Form): boolean {
  const last = item?.decisions.at(-1)
  return last?.by === context.var.caller.name && last.decision === decision && last.reason === reason
}

export async function decideCase(context: ConsoleContext, services: CaseServices): Promise<Response> {
  const { caller } = context.var
  const item = await caseOf(context)
  authorize(caller, { access: roleForCase(item.kind), method: 'post' })
  async function decide(form: Form): Promise<Flash> {
    const resolution = { ...validate(resolutionBody, form), actor: caller }
    const { decisions } = await resolveCase(services, item, resolution).catch(async (error) => {
      const current = await caseOf(context)
      if (error instanceof Problem && isRepeat(context, current, form)) return current
      throw error
    })
    const title = `The decision is recorded: ${resolution.decision}.`
    return { to: `/console/cases/${caseId(item)}`, title, detail: decisions.at(-1)?.note }
  }
  return submit(context, decide, async (form, problem) => show(context, await caseOf(context), form, problem))
}

async function show(context: ConsoleContext, item: Case, form: Form = {}, problem?: Problem): Promise<Response> {
  const { kind, summary, decisions } = item
  const { db, settings } = context.var.services
  const [detailed] = (await inContext(db, [item])) as [CaseInContext]
  const overruled = overruling(detailed)
  const hasEnded = isMoot(item, detailed.transfer)
  // These fields are left out of the evidence, because a review's matches are shown in cards of their own.
  const {
    clears: _keys,
    matches: _matches,
    sender: _sender,
    recipient: _recipient,
    send: _send,
    account_id: _account,
    ...ofReview
  } = item.evidence
  const [review] = reviewKinds.includes(kind) ? await readReviews(context.var.services, [item]) : []
  const findings = kind === 'suspicious_activity' ? await readFindings(db, item) : undefined
  const remedy = remedyOfCase(item)
  const isUndecided = allowedDecisions(item).length > 0
  const mayDecide = mayChange(context.var.caller, roleForCase(kind))
  return page(
    context,
    { title: `${inWords(kind)}: ${caseId(item)}`, section: 'Cases', status: problem?.status },
    <>
      <Heading title={[inWords(kind), ' ', <CaseBadge of={detailed} />]} note={summary} />
      {refusalNotice('Nothing was decided.', problem)}
      {overruled && <Notice tone="warn" title={overruled} />}
      {hasEnded && (
        <Notice tone="neutral" title="The transfer no longer waits for this.">
          It was cancelled or its rate lock ran out, and no decision will send it.
        </Notice>
      )}
      {review?.matches.map((match) => (
        <MatchCard review={review} match={match} />
      ))}
      {findings?.map((finding) => (
        <FindingCard of={finding} rails={settings.rails} />
      ))}
      {remedy && isBreakUnresolved(item) && <RemedyCard item={item} remedy={remedy} mayAct={mayDecide} />}
      <div class="columns two">
        <Card title="Evidence" aside={<span class="id">{caseId(item)}</span>}>
          <CaseFacts of={detailed} settings={settings} />
          {!findings &&
            evidence(
              review
                ? { ...ofReview, reasons: review.reasons.map(inWords), flagged_by: review.flaggedBy }
                : item.evidence,
            )}
        </Card>
        <Card title="Decision">
          {decisions.map(({ decision, reason, by, at, note }) => (
            <Facts
              facts={{
                Decision: inWords(decision),
                Effect: note,
                Reason: <Text of={reason} />,
                By: <Text of={by} />,
                At: <Time at={new Date(at)} />,
              }}
            />
          ))}
          {isUndecided &&
            (mayDecide ? (
              <DecisionForm item={item} filled={filledIn(form, problem)} effects={effectsOf(item, review)} />
            ) : (
              <Empty>Only {roleForCase(kind)} or an operator can decide.</Empty>
            ))}
        </Card>
      </div>
    </>,
  )
}

const DecisionForm = ({
  item,
  filled,
  effects,
}: {
  item: Case
  filled: Filled
  effects: Record<Decision, string>
}): Html => (
  <form class="form" method="post">
    <fieldset>
      <legend>What should happen?</legend>
      {allowedDecisions(item).map((decision) => (
        <label class="choice">
          <input type="radio" name="decision" value={decision} checked={filled.form.decision === decision} required />
          {inWords(decision)} <span class="muted">{effects[decision]}</span>
        </label>
      ))}
    </fieldset>
    <ReasonField filled={filled} />
    {item.kind === 'payout_stuck' && (
      <Input label="The provider’s receipt, which Paid needs and the sender is shown" name="receipt" filled={filled} />
    )}
    <button type="submit">Record the decision</button>
  </form>
)
