// Tells when someone who has been paid before is about to be paid to another account.
import anyAscii from 'any-ascii'
import { keyOfAccount } from '../../rails/index.ts'
import { dayOf } from '../platform/calendar.ts'
import type { Finding } from './table.ts'
import type { EarlierTransfer, Payment } from './warnings.ts'

/** A name's words in one order and one spelling. */
export const wordsOfName = (name: string): string[] =>
  anyAscii(name)
    .toLowerCase()
    .replace(/['`]/g, '')
    .split(/[^a-z\d]+/)
    .filter(Boolean)
    .sort()

/** A name without each one of its words, which may be a title, an initial or a middle name. A number is never one. */
const shortened = (words: string[]): string[] =>
  words.length < 3 ? [] : words.flatMap((word, index) => (/\d/.test(word) ? [] : words.toSpliced(index, 1).join()))

/** Whether two names are one, or differ by a word that one of them lacks. */
export function isSameName(a: string, b: string): boolean {
  const [fewer, more] = [wordsOfName(a), wordsOfName(b)].sort((x, y) => x.length - y.length) as [string[], string[]]
  return [more.join(), ...shortened(more)].includes(fewer.join())
}

/** The earlier payments that a name may stand for. */
interface Paid {
  accounts: Set<string>
  latest: EarlierTransfer
}

/** Gives what was paid under a name, or under that name with one word more or less. */
function indexByName(earlier: EarlierTransfer[]): (name: string) => Paid[] {
  const [whole, short] = [new Map<string, Paid>(), new Map<string, Paid>()]
  function add(index: Map<string, Paid>, key: string, transfer: EarlierTransfer): void {
    const accounts = index.get(key)?.accounts ?? new Set<string>()
    index.set(key, { accounts: accounts.add(keyOfAccount(transfer.account)), latest: transfer })
  }
  for (const transfer of earlier) {
    const words = wordsOfName(transfer.name)
    add(whole, words.join(), transfer)
    for (const key of shortened(words)) add(short, key, transfer)
  }
  return (name) => {
    const words = wordsOfName(name)
    return [whole.get(words.join()), short.get(words.join()), ...shortened(words).map((key) => whole.get(key))].filter(
      (paid) => paid !== undefined,
    )
  }
}

/**
 * A payee is known by being saved, or by name. Under a name, an account that was paid before is not
 * new, so two people with one name are warned of once. `earlier` is oldest first.
 */
export function accountChangedWarnings(payments: Payment[], earlier: EarlierTransfer[]): Finding[] {
  const paidUnder = indexByName(earlier)
  const bySavedId = new Map(earlier.map((transfer) => [transfer.savedId, transfer]))
  const warnings: Finding[] = []
  for (const { line, recipient } of earlier.length > 0 ? payments : []) {
    const account = keyOfAccount(recipient.account)
    const ofName = paidUnder(recipient.name)
    const isKnown = ofName.some(({ accounts }) => accounts.has(account))
    const last = [recipient.savedId && bySavedId.get(recipient.savedId), !isKnown && ofName[0]?.latest].find(
      (transfer) => transfer && keyOfAccount(transfer.account) !== account,
    )
    if (!last || warnings.at(-1)?.line === line) continue
    const detail = `This payee was paid to another account on ${dayOf(last.createdAt)}, as ${last.id}. Confirm the new one with them, by a way that you already trust.`
    warnings.push({ line, field: 'recipient', code: 'account_changed', detail })
  }
  return warnings
}
