import type { Rail } from '../../rails/index.ts'

const pageTimeoutMs = 30_000

/** What an adapter throws may quote a credential, so none of it is kept. */
export class RailUnreachable extends Error {}

/** The same rail, whose `statement` answers in time or throws `RailUnreachable`, even if it ignores its signal. */
export function withDeadline(rail: Rail): Rail {
  const statement: Rail['statement'] = (cursor, options) =>
    new Promise((resolve, reject) => {
      const signal = AbortSignal.timeout(pageTimeoutMs)
      const giveUp = (): void => reject(new RailUnreachable())
      signal.addEventListener('abort', giveUp)
      Promise.resolve()
        .then(() => rail.statement(cursor, { ...options, signal }))
        .then(resolve, giveUp)
        .finally(() => signal.removeEventListener('abort', giveUp))
    })
  return Object.create(rail, { statement: { value: statement } })
}
