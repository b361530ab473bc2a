// Tells when someone who has been paid before is about to be paid to another account.
import anyAscii from 'any-ascii'
import { keyOfAccount, type RecipientAccount } from '../../rails/index.ts'
import { dayOf } from '../platform/calendar.ts'
import type { Finding } from './table.ts'
import type { EarlierTransfer, Payment } from './warnings.ts'

/** A name's words in one order and one spelling. Initials count only where they are much of it. */
export function wordsOfName(name: string): string[] {
  const words =
    anyAscii(name)
      .toLowerCase()
      .replace(/['`]/g, '')
      .match(/[a-z\d]+/g) ?? []
  const whole = words.filter((word) => word.length > 1 || /\d/.test(word))
  return (whole.length > 1 ? whole : words).toSorted()
}

/** A name without each one of its words, which may be a title or a middle name. A number is never one. */
const shortened = (words: string[]): string[] =>
  words.length < 3 ? [] : words.flatMap((word, index) => (/\d/.test(word) ? [] : words.toSpliced(index, 1).join()))

/** Whether two names are one, or differ by a word that one of them lacks. */
export function isSameName(a: string, b: string): boolean {
  const [fewer, more] = [wordsOfName(a), wordsOfName(b)].sort((x, y) => x.length - y.length) as [string[], string[]]
  return [more.join(), ...shortened(more)].includes(fewer.join())
}

/** The largest earlier payment to each account, among those that share a key. */
type Index = Map<string, Map<string, EarlierTransfer>>

function indexOf(earlier: EarlierTransfer[], keysOf: (transfer: EarlierTransfer) => (string | null)[]): Index {
  const index: Index = new Map()
  const weightOf = (transfer?: EarlierTransfer): bigint => (transfer?.isPaid ? transfer.send : 0n)
  for (const transfer of earlier) {
    const account = keyOfAccount(transfer.account)
    for (const key of keysOf(transfer)) {
      if (key === null) continue
      const byAccount = index.get(key) ?? new Map<string, EarlierTransfer>()
      index.set(key, byAccount)
      if (weightOf(transfer) >= weightOf(byAccount.get(account))) byAccount.set(account, transfer)
    }
  }
  return index
}

/** A small payment to a new account proves nothing, since anyone who may send can make one without approval. */
const trialShare = 10n

/**
 * A payee is known by being saved, by the sender's id for them, or by name. An account at which they have been paid is
 * not new, so two people with one name are warned of once.
 */
export function accountChangedWarnings(
  payments: Payment[],
  earlier: EarlierTransfer[],
  formerAccounts: Map<string, RecipientAccount[]>,
): Finding[] {
  const index = indexOf(earlier, ({ name, payeeId, savedId, account }) => {
    const words = wordsOfName(name)
    const ofName = [`name ${words}`, ...shortened(words).map((key) => `part ${key}`)]
    return [
      ...ofName,
      savedId,
      payeeId && `id ${payeeId}`,
      formerAccounts.size > 0 ? `at ${keyOfAccount(account)}` : null,
    ]
  })
  const warnings: Finding[] = []
  for (const { line, recipient, send } of earlier.length > 0 ? payments : []) {
    const { name, savedId = '', payeeId } = recipient
    const [account, words] = [keyOfAccount(recipient.account), wordsOfName(name)]
    const paidUnder = (keys: string[]): Map<string, EarlierTransfer>[] => keys.flatMap((key) => index.get(key) ?? [])
    const former = (formerAccounts.get(savedId) ?? []).map((each) => `at ${keyOfAccount(each)}`)
    const byId = paidUnder(payeeId ? [savedId, `id ${payeeId}`] : [savedId])
    const all = byId.concat(
      paidUnder([...former, `name ${words}`, `part ${words}`, ...shortened(words).map((key) => `name ${key}`)]),
    )
    const isNewTo = (paid: Map<string, EarlierTransfer>): boolean => {
      const transfer = paid.get(account)
      return !transfer?.isPaid || transfer.send * trialShare < send.amount
    }
    // An id that is saved is surely the payee's, so it counts alone. One in a file may be only the row's number.
    const last = firstElsewhere(all.every(isNewTo) ? all : savedId ? byId.filter(isNewTo) : [], account)
    if (!last || warnings.at(-1)?.line === line) continue
    const detail = `This payee was paid to another account on ${dayOf(last.createdAt)}, as ${last.id}. Confirm the new one with them, by a way that you already trust.`
    warnings.push({ line, field: 'recipient', code: 'account_changed', detail })
  }
  return warnings
}

function firstElsewhere(paid: Map<string, EarlierTransfer>[], account: string): EarlierTransfer | undefined {
  for (const byAccount of paid) for (const [other, transfer] of byAccount) if (other !== account) return transfer
  return undefined
}
