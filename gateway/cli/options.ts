import { InvalidArgumentError } from 'commander'

export const dataDirDefault = '.causeway'

/** Reads an option as a whole number from 0 to `max`. */
export const wholeNumber =
  (max = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) <= max) return Number(text)
    throw new InvalidArgumentError(`Give a whole number from 0 to ${max}.`)
  }

/** Resolves at the first Ctrl-C or SIGTERM. npm passes a terminal's Ctrl-C on, so more of them are expected. */
export const shutdownSignal = (): Promise<void> =>
  new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => resolve())
  })
