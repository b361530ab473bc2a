const statusByCode = {
  malformed_json: 400,
  idempotency_key_required: 400,
  unauthorized: 401,
  forbidden: 403,
  own_work: 403,
  not_found: 404,
  method_not_allowed: 405,
  too_late: 409,
  case_closed: 409,
  decision_refused: 409,
  erasure_refused: 409,
  close_refused: 409,
  already_booked: 409,
  cursor_lost: 409,
  draft_changed: 409,
  draft_closed: 409,
  nothing_to_retry: 409,
  not_paid: 409,
  recipient_exists: 409,
  recipient_changed: 409,
  nothing_to_repeat: 409,
  body_too_large: 413,
  unsupported_media_type: 415,
  invalid_request: 422,
  invalid_recipient: 422,
  details_required: 422,
  amount_too_small: 422,
  amount_too_large: 422,
  quote_expired: 422,
  quote_used: 422,
  insufficient_funds: 422,
  account_frozen: 422,
  max_send_exceeded: 422,
  duplicate_transfer: 422,
  idempotency_key_reused: 422,
  rates_rejected: 422,
  list_rejected: 422,
  statement_rejected: 422,
  file_unreadable: 422,
  import_refused: 422,
  draft_invalid: 422,
  warnings_not_accepted: 422,
  rate_limited: 429,
  internal_error: 500,
  insufficient_liquidity: 503,
  rates_stale: 503,
  rail_unavailable: 503,
  cancel_pending: 503,
  overloaded: 503,
  halted: 503,
  unavailable: 503,
} as const

export type ProblemCode = keyof typeof statusByCode

export const problemCodes = Object.keys(statusByCode) as ProblemCode[]

export interface FieldError {
  /** A dotted path into the request: `quote.send.amount`. */
  field: string
  message: string
  /** The message for someone at a form, if it speaks of the API. The API does not send it. */
  plain?: string
  /** In a batch: the row, counted from 0, and the code that it alone would have got. */
  row?: number
  code?: ProblemCode
}

/** A request that is refused and stores nothing. The message says what to do about it. */
export class Problem extends Error {
  readonly code: ProblemCode
  readonly status: (typeof statusByCode)[ProblemCode]
  readonly errors: FieldError[]
  /** As a `FieldError` has it. */
  readonly plain: string | undefined

  constructor(code: ProblemCode, detail: string, errors: FieldError[] = [], plain?: string) {
    // Nobody reads a refusal's stack, and taking one is most of what a batch of faulty rows would cost.
    const { stackTraceLimit } = Error
    Error.stackTraceLimit = 0
    super(detail)
    Error.stackTraceLimit = stackTraceLimit
    this.code = code
    this.status = statusByCode[code]
    this.errors = errors
    this.plain = plain
  }

  /** The same problem, as seen from an object that holds the faulty one at `path`. */
  under(path: string): Problem {
    const errors = this.errors.map((error) => errorUnder(path, error))
    return fieldsProblem(this.code, errors)
  }
}

export const errorUnder = (path: string, error: FieldError): FieldError => ({
  ...error,
  field: error.field ? `${path}.${error.field}` : path,
})

export const withoutPlain = <Error extends { plain?: string }>({ plain: _, ...error }: Error): Omit<Error, 'plain'> =>
  error

const fieldsInDetailMax = 3

export function fieldsProblem(code: ProblemCode, errors: FieldError[]): Problem {
  const shown = errors
    .slice(0, fieldsInDetailMax)
    .map(({ field, message }) => (field ? `${field}: ${message}` : message))
  const more = errors.length > shown.length ? ` See errors for ${errors.length - shown.length} more.` : ''
  return new Problem(code, shown.join(' ') + more, errors)
}

export const fieldProblem = (code: ProblemCode, field: string, message: string, plain?: string): Problem =>
  fieldsProblem(code, [{ field, message, ...(plain && { plain }) }])

export const notFound = (thing: string): Problem =>
  new Problem('not_found', `There is no such ${thing}, or this key may not see it. Check the id.`)
