import type { Problem } from '../../platform/problem.ts'
import type { Outcome } from '../../records/sessions.ts'
import { type Form, readForm, refusal } from './read-input.ts'
import { keepOutcome } from './session.ts'
import type { Visit } from './visit.ts'

export type { Outcome }

/**
 * How every form is answered. What it did is said by the page that it leads to. If it is refused, `again` shows it as it
 * was typed, with the reason. A step that does nothing yet, such as a preview, gives its own page.
 */
export async function answer(
  visit: Visit,
  work: Promise<Outcome | Response>,
  again: (problem: Problem) => Response | Promise<Response>,
): Promise<Response> {
  const outcome = await work.catch((error) => again(refusal(error)))
  if (!('to' in outcome)) return outcome
  await keepOutcome(visit, outcome)
  return visit.redirect(outcome.to, 303)
}

/** As `answer`, for a form that has no file. */
export async function submit(
  visit: Visit,
  act: (form: Form) => Promise<Outcome | Response>,
  again: (form: Form, problem: Problem) => Response | Promise<Response>,
): Promise<Response> {
  const form = await readForm(visit)
  return answer(visit, act(form), (problem) => again(form, problem))
}
