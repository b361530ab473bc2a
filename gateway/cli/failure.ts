/** Ends a command with an exit code of its own. An empty message prints nothing. */
export class Failure extends Error {
  readonly exitCode: number

  constructor(exitCode: number, message = '') {
    super(message)
    this.exitCode = exitCode
  }
}
