/** None of these errors has a `cause`, because viem's errors quote the RPC URL. */
export class NodeError extends Error {}

/** No answer came, so the request may or may not have been carried out. */
export class NodeUnreachable extends NodeError {
  override name = 'NodeUnreachable'

  constructor(
    message: string,
    readonly httpStatus?: number,
  ) {
    super(message)
  }
}

/** The node turned the request away for now, as when its callers are limited. */
export class NodeBusy extends NodeUnreachable {
  constructor(
    message: string,
    httpStatus: number,
    /** Zero if the node did not say. */
    readonly retryAfterMs: number,
  ) {
    super(message, httpStatus)
  }
}

/** The node answered, with an error. */
export class NodeRefusal extends NodeError {
  override name = 'NodeRefusal'

  constructor(
    message: string,
    readonly code?: number,
  ) {
    super(message)
  }
}

/** The node has dropped the state, logs or receipts of a block this old. Only an archive node can answer. */
export class Pruned extends NodeRefusal {
  override name = 'Pruned'
}

/** The node's answers are incomplete or do not agree, as when it lags or the chain reorganises. Ask again. */
export class Unproven extends NodeError {
  override name = 'Unproven'
}

/** Providers turn down a method that they lack by JSON-RPC code or by HTTP status. */
export function lacksMethod(error: unknown): boolean {
  if (error instanceof NodeRefusal) return [undefined, -32600, -32601, -32604].includes(error.code)
  return error instanceof NodeUnreachable && [403, 404, 405, 501].includes(error.httpStatus ?? 0)
}

export const isRevert = (error: unknown): boolean => error instanceof NodeRefusal && /revert/i.test(error.message)

/** For `.catch` on a read that can be put off until the next round. */
export function nullIfUnreadable(error: unknown): null {
  if (error instanceof Unproven || error instanceof NodeRefusal) return null
  throw error
}

/** For `.catch` around a view that the contract may not have. */
export function nullIfReverted(error: unknown): null {
  if (isRevert(error)) return null
  throw error
}

/** For `.catch`, where a refusal is an answer and anything else is still an error. */
export function nullIfRefused(error: unknown): null {
  if (error instanceof NodeRefusal) return null
  throw error
}
