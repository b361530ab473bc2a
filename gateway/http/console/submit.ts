import type { Problem } from '../../platform/problem.ts'
import type { Flash } from '../../records/sessions.ts'
import { type Form, readForm, refusal } from './read-input.ts'
import { keepFlash } from './session.ts'
import type { Visit } from './visit.ts'

export type { Flash }

/**
 * How every form is answered. What it did is said by the page that it leads to. If it is refused, `again` shows it as it
 * was typed, with the reason. A step that does nothing yet, such as a preview, gives its own page.
 */
export async function answer(
  visit: Visit,
  work: Promise<Flash | Response>,
  again: (problem: Problem) => Response | Promise<Response>,
): Promise<Response> {
  const flash = await work.catch((error) => again(refusal(error)))
  if (!('to' in flash)) return flash
  await keepFlash(visit, flash)
  return visit.redirect(flash.to, 303)
}

/** As `answer`, for a form that has no file. */
export async function submit(
  visit: Visit,
  act: (form: Form) => Promise<Flash | Response>,
  again: (form: Form, problem: Problem) => Response | Promise<Response>,
): Promise<Response> {
  const form = await readForm(visit)
  return answer(visit, act(form), (problem) => again(form, problem))
}
