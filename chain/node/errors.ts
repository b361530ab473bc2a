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

/** For `.catch`, where the question can wait until it is next asked. */
export function nullIfUnproven(error: unknown): null {
  if (error instanceof Unproven) return null
  throw error
}

/** For `.catch`, where a refusal is an answer and anything else is still an error. */
export function nullIfRefused(error: unknown): null {
  if (error instanceof NodeRefusal) return null
  throw error
}
