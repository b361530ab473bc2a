import { userInfo } from 'node:os'
import { type Command, InvalidArgumentError, Option } from 'commander'

export const dataDirDefault = '.causeway'

/** Reads an option as a whole number from `min` to `max`. */
export const wholeNumber =
  (max = Number.MAX_SAFE_INTEGER, min = 0) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`)
  }

export const words =
  (lengthMax: number) =>
  (text: string): string => {
    if (text.trim() !== '' && text.length <= lengthMax) return text.trim()
    throw new InvalidArgumentError(`Give some text, of up to ${lengthMax} characters.`)
  }

/** Resolves at the first Ctrl-C or SIGTERM. npm passes a terminal's Ctrl-C on, so more of them are expected. */
export const shutdownSignal = (): Promise<void> =>
  new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve())
  })

export const configOption = (): Option =>
  new Option('--config <file>', 'the configuration (default: causeway.config.js)')

export interface TargetOptions {
  dataDir?: string
  databaseUrl?: string
}

/** Lets a command work on a sandbox instead of DATABASE_URL. */
export const withTargetOptions = (command: Command): Command =>
  command
    .option('--data-dir <dir>', 'work on the sandbox in this folder')
    .option('--database-url <url>', 'work on the sandbox in this Postgres database')
    .addHelpText(
      'after',
      `\nWith neither option it works on DATABASE_URL, or failing that on the sandbox in ${dataDirDefault}.`,
    )

/** Who is at the command line. A container may run under a number that has no name. */
export function userName(): string {
  try {
    return userInfo().username
  } catch {
    return `uid ${process.getuid?.()}`
  }
}
