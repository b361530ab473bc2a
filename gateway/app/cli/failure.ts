/** Ends a command with an exit code of its own. An empty message prints nothing. */
export class Failure extends Error {
  readonly exitCode: number

  constructor(exitCode: number, message = '') {
    super(message)
    this.exitCode = exitCode
  }
}

/** An error in words for the terminal. A failed query quotes its parameters, so only its cause is shown. */
export function explain(thrown: unknown): string {
  if (!(thrown instanceof Error)) return String(thrown)
  if (!('query' in thrown && thrown.cause instanceof Error)) return thrown.message
  const { message, code } = thrown.cause as NodeJS.ErrnoException
  return `The database cannot be used: ${message || code}. Check its URL, and that it is running.`
}
