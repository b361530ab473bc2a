import { access, constants, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import { isValidBIC } from 'ibantools'
import { z } from 'zod'
import { money } from '../../../ledger/money.ts'
import { type Debtor, lengthsMax } from '../../iso20022/pain001.ts'
import type { CallOptions, Payout, Rail, RailAnswer, RailNotification, StatusOptions } from '../../rail.ts'
import { sepaCredit } from '../../rules/sepa.ts'
import { spellFor } from '../../transliterate.ts'
import { readOptions, storeOf } from '../adapter.ts'
import { readLines } from '../statement-log.ts'
import { catchUp, eachOf, type Notification } from './apply-journal.ts'
import type { Alert } from './findings.ts'
import { confirmationName, readInbox } from './inbox.ts'
import { type Head, hasEntry, type Journal, openJournal } from './journal.ts'
import { appendFile, appendRecall, detailsOf, idOf } from './outbox.ts'
import { coverageOf, type FileSettings, requirementsOf } from './parties.ts'
import { answerFor, endToEndIdOf, findPayment, keyOf, type Payment } from './payments.ts'

export interface SepaFilesOptions {
  /** Where files for the bank appear, as `*.xml`. Its folder `.causeway` is the adapter's own, and must be left alone. */
  outbox: string
  /** Where your transport puts the bank's pain.002, camt.054 and camt.053 files. */
  inbox: string
  /** The account that pays. */
  debtor: Debtor
  /** With `outside_eea`, a file has the sender's address only where a bank insists on it. The default is `always`. */
  senderAddress?: FileSettings['senderAddress']
  /** The least time between two files. The default is 60. */
  everySeconds?: number
  /** Names this bank account for good. The default is `sepa-files`. */
  name?: string
}

const folder = z
  .string()
  .min(1)
  .transform((path) => resolve(path))

const addressPart = (lengthMax: number): z.ZodType<string> =>
  z
    .string()
    .transform((text) => spellFor(sepaCredit, text))
    .pipe(z.string().min(1).max(lengthMax))

const optionsShape = z
  .strictObject({
    outbox: folder,
    inbox: folder,
    debtor: z.strictObject({
      name: z
        .string()
        .transform((name) => spellFor(sepaCredit, name, 'name'))
        .refine(Boolean, 'Give the account holder’s name.'),
      iban: z.string().transform((iban, { issues }) => {
        const checked = sepaCredit.checkAccount({ iban })
        if (checked.ok) return checked.account.iban as string
        issues.push({
          code: 'custom',
          input: iban,
          message: 'Give the IBAN of an account in SEPA, with no typing error.',
        })
        return z.NEVER
      }),
      bic: z
        .string()
        .transform((bic) => bic.replaceAll(' ', '').toUpperCase())
        .refine(isValidBIC, 'Give the bank’s BIC, of 8 or 11 characters.'),
      address: z
        .strictObject({
          street: addressPart(lengthsMax.street).optional(),
          building: addressPart(lengthsMax.building).optional(),
          postalCode: addressPart(lengthsMax.postalCode).optional(),
          town: addressPart(lengthsMax.town),
          country: z
            .string()
            .trim()
            .toUpperCase()
            .regex(/^[A-Z]{2}$/, 'Give the country’s two letters, such as DE.'),
        })
        .optional(),
    }),
    senderAddress: z.enum(['always', 'outside_eea']).default('always'),
    everySeconds: z.number().positive().max(86_400).default(60),
    name: z.string().default('sepa-files'),
  })
  .refine(({ outbox, inbox }) => outbox !== inbox, 'Give two different folders.')

const pollEveryMsMax = 10_000
const unsure: RailAnswer = { kind: 'unknown', nativeCode: 'JOURNAL_UNREAD' }

const cannotFile = (nativeCode: string): RailAnswer => ({
  kind: 'try_later',
  code: 'rail_unavailable',
  nativeCode,
  isOutage: true,
})

/** The code of an error of the disk. The database's errors have a `syscall` too when its connection is cut. */
function diskErrorIn(error: unknown): string | undefined {
  const { syscall, code } = Object(error)
  return syscall && !/^E(CONN|PIPE|TIMEDOUT|NET|HOST|NOTFOUND|AI_)/.test(code) ? code : undefined
}

const judge = (payment: Payment, payout: Payout | undefined): RailAnswer =>
  payout && !payment.refusal && payment.details !== detailsOf(payout) ? { kind: 'conflict' } : answerFor(payment)

const doubtAlert = (doubt: NonNullable<Head['doubt']>): Alert => ({
  subject: 'unknown files',
  summary: `${doubt.cause}. A payment that is about to be sent may be in a file that the bank has, so no file is written. Put in the inbox every pain.001 that the bank has had from Causeway since your backup, with its reports on them, and then an empty file named ${confirmationName(doubt)}.`,
})

/** Pays SEPA credit transfers from any bank that exchanges ISO 20022 files, for the rail `sepa_credit`. */
export function sepaFiles(given: SepaFilesOptions): Rail {
  const { outbox, inbox, debtor, senderAddress, everySeconds, name } = readOptions('sepaFiles', optionsShape, given)
  const everyMs = everySeconds * 1000

  async function caughtUp(options: CallOptions | undefined): Promise<{ journal: Journal; head: Head }> {
    const journal = { outbox, store: storeOf(options) }
    return { journal, head: await catchUp(journal, await openJournal(outbox, options)) }
  }

  /** Writes one file now, of those payments that are in no file yet. */
  async function submitMany(payouts: Payout[], options?: CallOptions): Promise<RailAnswer[]> {
    const find = (payout: Payout): Promise<Payment | undefined> => findPayment(storeOf(options), idOf(payout))
    const answersOr = (otherwise: RailAnswer): Promise<RailAnswer[]> =>
      eachOf(payouts, (payout) => find(payout).then((payment) => (payment ? judge(payment, payout) : otherwise)))
    let ourEntry: number | undefined
    try {
      for (;;) {
        const { journal, head } = await caughtUp(options)
        const known = await eachOf(payouts, find)
        const fresh = new Map(payouts.filter((_, index) => !known[index]).map((payout) => [payout.key, payout]))
        if (fresh.size === 0) return payouts.map((payout, index) => judge(known[index] as Payment, payout))
        if (head.doubt) return await answersOr(ourEntry ? unsure : cannotFile('UNKNOWN_FILES'))
        options?.signal?.throwIfAborted()
        ourEntry = head.sequence + 1
        if (!(await appendFile(journal, head, { debtor, senderAddress }, [...fresh.values()]))) ourEntry = undefined
      }
    } catch (error) {
      const code = diskErrorIn(error)
      // A file that reached the journal goes to the bank once the disk allows it.
      if (!code || (ourEntry !== undefined && (await hasEntry(outbox, ourEntry)))) throw error
      return answersOr(cannotFile(code))
    }
  }

  async function status(key: string, options?: StatusOptions): Promise<RailAnswer> {
    // The journal is checked first. If the store then knows every file, a payment that it lacks was never sent.
    const { doubt, sequence } = await openJournal(outbox, options)
    const knowsEveryFile = !doubt && !(await hasEntry(outbox, sequence + 1))
    const id = endToEndIdOf(key)
    const payment = id && (await findPayment(storeOf(options), id))
    if (payment) return judge(payment, options?.payout)
    return knowsEveryFile ? { kind: 'not_found' } : unsure
  }

  async function recall(payout: Payout, options?: CallOptions): Promise<RailAnswer> {
    for (;;) {
      const { journal, head } = await caughtUp(options)
      const payment = await findPayment(journal.store, idOf(payout))
      if (payment || head.doubt) return payment ? judge(payment, payout) : unsure
      await appendRecall(journal, head, payout)
    }
  }

  async function readReports(options: CallOptions | undefined): Promise<Alert[]> {
    try {
      const { journal, head } = await caughtUp(options)
      const { doubt } = await readInbox(journal, head, inbox, debtor.iban)
      return doubt ? [doubtAlert(doubt)] : []
    } catch (error) {
      const code = diskErrorIn(error)
      if (!code) throw error
      return [
        {
          subject: 'folders',
          summary: `Files cannot be exchanged with the bank: ${code} on ${Object(error).path ?? outbox}.`,
        },
      ]
    }
  }

  async function poll(options?: CallOptions): Promise<RailNotification> {
    const store = storeOf(options)
    const alerts = await readReports(options)
    const unread = await store.list<Notification>('news:')
    const results = await eachOf(new Set(unread.flatMap(({ value }) => value.ids)), async (id) => ({
      key: keyOf(id),
      answer: answerFor((await findPayment(store, id)) as Payment),
    }))
    return {
      results,
      alerts: [...alerts, ...unread.flatMap(({ value }) => value.alerts)],
      acknowledge: async () => void (await eachOf(unread, (each) => store.delete(each.name))),
    }
  }

  return {
    name,
    rails: ['sepa_credit'],
    requires: requirementsOf(debtor),
    timeoutMs: 120_000,
    submitManyMax: 1_000,
    submitEveryMs: everyMs,
    pollEveryMs: Math.min(everyMs, pollEveryMsMax),
    poll,
    status,
    recall,
    submitMany,
    submit: async (payout, options) => (await submitMany([payout], options))[0] as RailAnswer,
    statement: async (cursor, options) => readLines(storeOf(options), cursor, 'EUR'),
    coverage: async () => coverageOf(debtor),

    async balance(options) {
      const balance = await storeOf(options).get<{ cents: string }>('balance')
      if (!balance) throw new Error('The bank has sent no camt.053 yet.')
      return money(BigInt(balance.cents), 'EUR')
    },

    async verify() {
      for (const [role, path] of Object.entries({ outbox, inbox })) {
        const isUsable = await access(path, constants.R_OK | constants.W_OK).then(
          async () => (await stat(path)).isDirectory(),
          () => false,
        )
        if (!isUsable) throw new Error(`The ${role}, ${path}, is not a folder that this user can read and write.`)
      }
    },
  }
}
