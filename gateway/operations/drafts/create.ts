import { type Currency, type Money, money, moneyJson } from '../../../ledger/index.ts'
import { payrollRailsOf } from '../../payroll/glossary.ts'
import type { ReadOptions } from '../../payroll/read-payroll.ts'
import { inLineOrder, thinned } from '../../payroll/table.ts'
import { digestOf, repeatWarnings } from '../../payroll/warnings.ts'
import type { Database } from '../../platform/database.ts'
import type { Price } from '../../pricing/price.ts'
import type { Sender } from '../../records/accounts.ts'
import { audit } from '../../records/audit.ts'
import { readChoices, rememberChoices } from '../../records/column-mappings.ts'
import { insertDraftRows } from '../../records/draft-rows.ts'
import { type Draft, type DraftTotals, insertDraft } from '../../records/drafts.ts'
import { savedRecipientsNamed } from '../../records/recipients.ts'
import { type Created, createOnce, type Idempotency } from '../../records/requests.ts'
import type { Caller } from '../callers.ts'
import { knownRail } from '../known-rails.ts'
import type { Directory } from '../recipients.ts'
import type { Services } from '../services.ts'
import { leftOutAsUnsent, linkCorrections } from './corrections.ts'
import { detailFindings } from './details.ts'
import { nameWarnings } from './held-names.ts'
import { type PricedRow, priceRows } from './price-rows.ts'
import { type DraftFile, readDraftFile } from './read-file.ts'
import { lineagesOf } from './rows.ts'
import { linkSaved } from './saved.ts'
import { transferIdsFor, unsentLines } from './transfer-ids.ts'
import { historyWarnings, restoreWarnings } from './warnings.ts'

export type DraftServices = Pick<Services, 'db' | 'market' | 'now' | 'providers' | 'pool' | 'settings'>

export interface DraftContext {
  sender: Sender
  actor: Caller
  idempotency: Idempotency | undefined
}

export type FileOptions = Omit<ReadOptions, 'accountCurrency' | 'remembered' | 'rails' | 'saved' | 'isOfPeople'> & {
  name?: string
}

export async function readOptionsFor(
  { db, settings }: Pick<Services, 'db' | 'settings'>,
  sender: Sender,
  options: FileOptions,
): Promise<ReadOptions> {
  if (options.rail !== undefined) knownRail(options.rail, settings)
  return {
    ...options,
    rails: payrollRailsOf(settings.rails, Object.keys(settings.corridors)),
    remembered: await readChoices(db, sender.number),
    accountCurrency: sender.currency,
  }
}

/** A saved recipient's rail decides how its amount is read, so a file that names any is read a second time. */
async function readWithSaved(
  { db, pool }: DraftServices,
  file: Buffer,
  options: ReadOptions,
  sender: Sender,
): Promise<DraftFile & Pick<Directory, 'saved'>> {
  const first = await pool.run(readDraftFile, [file, options])
  const saved = await savedRecipientsNamed(db, sender.number, first.recipientIds)
  if (saved.size === 0) return { ...first, saved }
  const rails = new Map([...saved].map(([id, { rail }]) => [id, rail]))
  return { ...(await pool.run(readDraftFile, [file, { ...options, saved: rails }])), saved }
}

/** Reads, checks and prices a file, and stores the result whether or not it has errors. No money moves. */
export async function createDraft(
  services: DraftServices,
  file: Buffer,
  options: FileOptions,
  context: DraftContext,
): Promise<Created> {
  const { sender } = context
  const { settings } = services
  const pricer = await services.market.pricer(sender.id)
  const { saved, ...read } = await readWithSaved(
    services,
    file,
    await readOptionsFor(services, sender, options),
    sender,
  )
  const payroll = await linkCorrections(services.db, sender, read)
  const directory = { rails: settings.rails, saved }
  const { rows, errors, warnings } = await priceRows(pricer, directory, payroll.rows, sender, payroll.errors)
  await linkSaved(services.db, sender, rows)
  const missing = await detailFindings(services, sender, rows)
  const { layout, rowCount, chosen, names } = payroll
  const paid = new Set(rows.map(({ line }) => line))
  const content = {
    name: options.name ?? null,
    digest: digestOf(rows),
    retryOf: null,
    repeatOf: null,
    layout,
    rowCount,
    otherNames: Object.fromEntries([...names].filter(([line]) => !paid.has(line))),
    errors: thinned(payroll.errors.concat(errors, missing)),
    warnings: payroll.warnings.concat(warnings),
  }
  return saveDraft(services, content, rows, context, async (tx) => {
    if (chosen) await rememberChoices(tx, sender.number, chosen, services.now())
  })
}

/** A batch's repeats and its retries do not share idempotency keys. */
export const scopeOfRepeat = (batchId: string): string => `repeat ${batchId}`

type DraftContent = Pick<
  Draft,
  'name' | 'digest' | 'retryOf' | 'repeatOf' | 'layout' | 'rowCount' | 'otherNames' | 'errors' | 'warnings'
>

/** Adds the warnings that every draft gets, and stores it. */
export async function saveDraft(
  services: DraftServices,
  content: DraftContent,
  given: PricedRow[],
  { sender, actor, idempotency }: DraftContext,
  alongside?: (tx: Database) => Promise<void>,
): Promise<Created> {
  const ids = await transferIdsFor(services, sender, given, await lineagesOf(services.db, given))
  const unsent = new Set(unsentLines(given, ids))
  const rows = given.filter(({ line }) => !unsent.has(line))
  const warnings = content.warnings.concat(
    [...unsent].map(leftOutAsUnsent),
    repeatWarnings(rows),
    await nameWarnings(services, rows),
    await historyWarnings(services, sender, rows, content),
    restoreWarnings(given, ids),
  )
  const totals = totalsOf(rows, sender.currency)
  const status = content.errors.length > 0 ? 'invalid' : 'ready'
  const scope = content.retryOf ?? (content.repeatOf ? scopeOfRepeat(content.repeatOf) : sender.id)

  return createOnce(services.db, { prefix: 'draft', scope, idempotency }, async (tx, id) => {
    const now = services.now()
    await alongside?.(tx)
    const number = await insertDraft(tx, {
      ...content,
      id,
      account: sender.number,
      status,
      transferCount: rows.length,
      totals,
      errors: inLineOrder(content.errors),
      warnings: inLineOrder(warnings),
      createdBy: actor.keyId,
      createdAt: now,
    })
    await insertDraftRows(tx, number, rows)
    const detail = {
      status,
      rows: content.rowCount,
      total_send: totals.send,
      retry_of: content.retryOf,
      repeat_of: content.repeatOf,
    }
    await audit(tx, [{ actor, action: 'draft.create', subject: id, detail }], now)
  })
}

export function totalsOf(rows: PricedRow[], currency: Currency): DraftTotals {
  const total = (of: (price: Price) => Money, unit = currency, some = rows): DraftTotals['send'] =>
    moneyJson(
      money(
        some.reduce((sum, { price }) => sum + of(price).amount, 0n),
        unit,
      ),
    )
  const received = [...new Set(rows.map(({ receive }) => receive.currency))]
  return {
    send: total(({ send }) => send),
    receive: received.map((unit) =>
      total(
        ({ receive }) => receive,
        unit,
        rows.filter(({ receive }) => receive.currency === unit),
      ),
    ),
    fees: {
      corridor: total(({ fees }) => fees.corridor),
      network: total(({ fees }) => fees.network),
      fxSpread: total(({ fees }) => fees.fxSpread),
    },
    usdc: total(({ usdc }) => usdc, 'USDC'),
    rails: [...new Set(rows.map(({ rail }) => rail))],
  }
}
