import type { Context } from 'hono'
import type { Caller } from '../../operations/callers.ts'
import type { Services } from '../../operations/services.ts'
import type { Flash } from '../../records/sessions.ts'

/** What the sandbox adds. */
export interface ConsoleOptions {
  /** Lets `/console/sign-in?key=` sign in. URLs end up in logs, so this is for play money only. */
  acceptsKeyInLink?: boolean
  /** Adds a form that sends a transfer. */
  sendForm?: SendForm
}

export interface SendForm {
  /** Recipient names that lead to an outcome. */
  outcomes: { name: string; description: string }[]
  /** Gives the id of a funded account, for a sandbox that has none yet. */
  openSampleAccount(caller: Caller): Promise<string>
}

export interface ConsoleEnv {
  Variables: {
    /** What every page's frame uses. A page that needs more takes it as a parameter. */
    services: Pick<Services, 'db' | 'settings' | 'log' | 'now'>
    options: ConsoleOptions
    /** Set on every page but those that sign in and out. */
    caller: Caller
    openCaseCount: number
    /** A signed-in form's body. It rejects if the body was refused, so that the form can show why. */
    body: Promise<Buffer>
    /** The message of the form that redirected to this page. */
    flash: Flash | undefined
  }
}

/** The context of one request to the console. */
export type ConsoleContext = Context<ConsoleEnv>
