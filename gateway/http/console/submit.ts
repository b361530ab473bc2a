import type { Problem } from '../../platform/problem.ts'
import type { Flash } from '../../records/sessions.ts'
import type { ConsoleContext } from './context.ts'
import { type Form, readForm, refusal } from './read-input.ts'
import { keepFlash } from './session.ts'

export type { Flash }

/**
 * Answers a form. On success it redirects, and the next page shows the flash message. On a refusal, `again` shows the
 * form as it was typed, with the reason. A step that changes nothing yet, such as a preview, returns its own page.
 */
export async function answer(
  context: ConsoleContext,
  work: Promise<Flash | Response>,
  again: (problem: Problem) => Response | Promise<Response>,
): Promise<Response> {
  const flash = await work.catch((error) => again(refusal(error)))
  if (!('to' in flash)) return flash
  await keepFlash(context, flash)
  return context.redirect(flash.to, 303)
}

/** As `answer`, for a form that has no file. */
export async function submit(
  context: ConsoleContext,
  act: (form: Form) => Promise<Flash | Response>,
  again: (form: Form, problem: Problem) => Response | Promise<Response>,
): Promise<Response> {
  const form = await readForm(context)
  return answer(context, act(form), (problem) => again(form, problem))
}
