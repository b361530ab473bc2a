import { access, constants, stat } from 'node:fs/promises'
import { resolve } from 'node:path'
import { isValidBIC } from 'ibantools'
import { z } from 'zod'
import { money } from '../../../ledger/money.ts'
import type { CallOptions, Payout, Rail, RailAnswer, RailNews, RailStore, StatusOptions } from '../../rail.ts'
import { sepaCredit } from '../../rules/sepa.ts'
import { spellFor } from '../../transliterate.ts'
import { readOptions, storeOf } from '../adapter.ts'
import { readLines } from '../statement-log.ts'
import { catchUp, eachOf, type News } from './absorb.ts'
import type { Alert } from './findings.ts'
import { confirmationName, readInbox } from './inbox.ts'
import { type Head, hasEntry, openJournal } from './journal.ts'
import { detailsOf, enqueue, newPayment, writeFile } from './outbox.ts'
import { answerFor, endToEndIdOf, getPayment, isWaiting, keyOf, type Payment } from './payments.ts'
import { offerAsTrial, readTrouble, type Trouble } from './trouble.ts'

export interface SepaFilesOptions {
  /** Where files for the bank appear, as `*.xml`. Its folder `.causeway` is the adapter's own, and must be left alone. */
  outbox: string
  /** Where your transport puts the bank's pain.002, camt.054 and camt.053 files. */
  inbox: string
  /** The account that pays. */
  debtor: { name: string; iban: string; bic: string }
  /** The least time between two files. The default is 60. */
  everySeconds?: number
  /** Names this bank account for good. The default is `sepa-files`. */
  name?: string
}

const folder = z
  .string()
  .min(1)
  .transform((path) => resolve(path))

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
    }),
    everySeconds: z.number().positive().max(86_400).default(60),
    name: z.string().default('sepa-files'),
  })
  .refine(({ outbox, inbox }) => outbox !== inbox, 'Give two different folders.')

const pollEveryMsMax = 10_000
/** After the bank has refused our own account, a trial is made after this many files' time. */
const troubleRounds = 10
/** `pending` would tell the gateway that the bank pays again. */
const onTrial: RailAnswer = { kind: 'unknown', nativeCode: 'ON_TRIAL' }
const unsure: RailAnswer = { kind: 'unknown', nativeCode: 'JOURNAL_UNREAD' }

const judge = (payment: Payment, payout: Payout | undefined): RailAnswer =>
  payout && !payment.refusal && payment.details !== detailsOf(payout) ? { kind: 'conflict' } : answerFor(payment)

function idOf(key: string): string {
  const id = endToEndIdOf(key)
  if (!id) throw new TypeError('The key is not one of the gateway’s, and fits no EndToEndId.')
  return id
}

const doubtAlert = (doubt: NonNullable<Head['doubt']>): Alert => ({
  subject: 'unknown files',
  summary: `${doubt.cause}. A payment that waits may be in a file that the bank has, so no file is written. Put in the inbox every pain.001 that the bank has had from Causeway since your backup, with its reports on them, and then an empty file named ${confirmationName(doubt)}.`,
})

/** Pays SEPA credit transfers from any bank that exchanges ISO 20022 files, for the rail `sepa_credit`. */
export function sepaFiles(given: SepaFilesOptions): Rail {
  const { outbox, inbox, debtor, everySeconds, name } = readOptions('sepaFiles', optionsShape, given)
  const everyMs = everySeconds * 1000
  /** The news that this process gave last. The gateway has acted on it by the time that it polls again. */
  let told: string[] = []

  /** Whether a payment that the store has in no file is in none. Ask this before reading the payment. */
  async function knowsEveryFile(options: CallOptions | undefined): Promise<boolean> {
    const { doubt, sequence } = await openJournal(outbox, options)
    return !doubt && !(await hasEntry(outbox, sequence + 1))
  }

  /** `try_later` says that nothing was created, which only the whole journal can show. */
  const troubleIf = async (isSure: boolean, store: RailStore): Promise<Trouble> =>
    isSure ? readTrouble(store, troubleRounds * everyMs) : { kind: 'none' }

  async function submitMany(payouts: Payout[], options?: CallOptions): Promise<RailAnswer[]> {
    const store = storeOf(options)
    const trouble = await troubleIf(await knowsEveryFile(options), store)
    return eachOf(payouts, async (payout) => {
      const id = idOf(payout.key)
      const known = await getPayment(store, id)
      if (known || trouble.kind === 'none') return judge(known ?? (await enqueue(store, id, payout)), payout)
      if (trouble.kind === 'waiting' || !(await offerAsTrial(store, id))) return trouble.refusal
      await enqueue(store, id, payout)
      return onTrial
    })
  }

  async function status(key: string, options?: StatusOptions): Promise<RailAnswer> {
    const store = storeOf(options)
    const isSure = await knowsEveryFile(options)
    const trouble = await troubleIf(isSure, store)
    const id = endToEndIdOf(key)
    const payment = id && (await getPayment(store, id))
    if (!payment) return trouble.kind === 'waiting' ? trouble.refusal : isSure ? { kind: 'not_found' } : unsure
    const answer = judge(payment, options?.payout)
    return answer.kind === 'pending' && trouble.kind === 'waiting' && trouble.trialId === id ? onTrial : answer
  }

  async function exchange(options: CallOptions | undefined): Promise<Alert[]> {
    const journal = { outbox, store: storeOf(options) }
    const head = await readInbox(
      journal,
      await catchUp(journal, await openJournal(outbox, options)),
      inbox,
      debtor.iban,
    )
    options?.signal?.throwIfAborted()
    await writeFile(journal, head, debtor, everyMs)
    return head.doubt ? [doubtAlert(head.doubt)] : []
  }

  async function poll(options?: CallOptions): Promise<RailNews> {
    const store = storeOf(options)
    await eachOf(told.splice(0), (each) => store.delete(each))
    const alerts = await exchange(options).catch((error): Alert[] => {
      if (!error.syscall || !error.path) throw error
      return [
        { subject: 'folders', summary: `Files cannot be exchanged with the bank: ${error.code} on ${error.path}.` },
      ]
    })
    const news = await store.list<News>('news:')
    const results = await eachOf(new Set(news.flatMap(({ value }) => value.ids)), async (id) => ({
      key: keyOf(id),
      answer: answerFor((await getPayment(store, id)) as Payment),
    }))
    told = options?.signal?.aborted ? [] : news.map((each) => each.name)
    return { results, alerts: [...alerts, ...news.flatMap(({ value }) => value.alerts)] }
  }

  return {
    name,
    rails: ['sepa_credit'],
    timeoutMs: 120_000,
    submitManyMax: 200,
    pollEveryMs: Math.min(everyMs, pollEveryMsMax),
    poll,
    status,
    submitMany,
    submit: async (payout, options) => (await submitMany([payout], options))[0] as RailAnswer,
    statement: async (cursor, options) => readLines(storeOf(options), cursor, 'EUR'),

    async recall(payout, options) {
      const isSure = await knowsEveryFile(options)
      const isRecallable = (payment: Payment): boolean => isWaiting(payment) && !payment.isClaimed
      const payment = await storeOf(options).update<Payment | undefined>(`payment:${idOf(payout.key)}`, (known) =>
        isSure && (!known || isRecallable(known)) ? { ...newPayment(payout), refusal: { kind: 'recalled' } } : known,
      )
      return !payment || isRecallable(payment) ? unsure : judge(payment, payout)
    },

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
