import type { Problem } from './types.ts'

/** The gateway answered with a problem. */
export class CausewayError extends Error {
  override readonly name = 'CausewayError'
  readonly problem: Problem
  readonly code: Problem['code']
  readonly status: number
  /** The key that the request was sent with, given or made up. */
  readonly idempotencyKey: string | undefined

  constructor(problem: Problem, idempotencyKey?: string) {
    super(`${problem.code}: ${problem.detail}`)
    this.problem = problem
    this.code = problem.code
    this.status = problem.status
    this.idempotencyKey = idempotencyKey
  }
}

/** No answer came from the gateway, so the request may or may not have been carried out. */
export class CausewayConnectionError extends Error {
  override readonly name = 'CausewayConnectionError'
  /** Repeat the request with this key to learn its outcome. */
  readonly idempotencyKey: string | undefined

  constructor(cause: unknown, idempotencyKey?: string) {
    const remedy = idempotencyKey ? 'Repeat the request with this error’s idempotencyKey.' : 'Check that it is running.'
    super(`The gateway did not answer, so the outcome is unknown. ${remedy}`, { cause })
    this.idempotencyKey = idempotencyKey
  }
}
