/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { HTTPException } from 'hono/http-exception'
import { Problem, type ProblemCode } from '../../../platform/problem.ts'
import { problemOf } from '../../problems.ts'
import type { ConsoleContext } from '../context.ts'
import { inPlainWords, inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'

const wording: Partial<Record<ProblemCode, { title: string; advice?: string }>> = {
  not_found: { title: 'Nothing is here' },
  forbidden: { title: 'That is not allowed' },
  unavailable: {
    title: 'The gateway cannot answer just now',
    advice: 'The database or the chain’s node did not answer. Reload this page in a moment.',
  },
  internal_error: {
    title: 'Something went wrong',
    advice: 'The gateway has logged why. Reload this page to try again.',
  },
}

export const missing = (thing: string): Problem =>
  new Problem('not_found', `There is no such ${thing}. Check the address, or search for what you know about it.`)

/** Names each faulty field by its query parameter, which is close enough to its label in the filter. */
const adviceOn = (problem: Problem): string =>
  problem.errors.length > 0
    ? `${problem.errors.map((error) => `${inWords(error.field)}: ${inPlainWords(error)}`).join(' ')} Go back to correct it.`
    : inPlainWords(problem)

export function errorPage(error: unknown, context: ConsoleContext): Response {
  const problem =
    error instanceof HTTPException && error.status === 403
      ? new Problem('forbidden', 'This form was sent from another site, so nothing was done.')
      : problemOf(error, context.var.services.log)
  const { title, advice = adviceOn(problem) } = wording[problem.code] ?? { title: 'That request cannot be used' }
  return page(
    context,
    { title, status: problem.status },
    <div class="card form gate">
      <p class="muted">Error {problem.status}</p>
      <h1>{title}</h1>
      <p>{advice}</p>
      <a href="/console">Go to the overview</a>
    </div>,
  )
}
