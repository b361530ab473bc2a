import { isDeepStrictEqual } from 'node:util'
import { type Balance, lockAccounts, money, moneyJson, openAccount, setFrozen } from '../../ledger/index.ts'
import type { HolderDetails } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { derivedId, nextPlaces, type Series } from '../platform/ids.ts'
import type { Jobs } from '../platform/jobs.ts'
import { fieldProblem } from '../platform/problem.ts'
import {
  type Account,
  type AccountChange,
  accountsById,
  changeAccount,
  insertAccount,
  lockAccountDetails,
  lockOpening,
  type NewAccount,
} from '../records/accounts.ts'
import { type Actor, audit, beforeAndAfter } from '../records/audit.ts'
import { customerAccount } from '../records/chart.ts'
import { type Created, createOnce, type Idempotency } from '../records/requests.ts'
import { keepFormerDetails, openDetails, sealDetails } from '../records/sender-details.ts'
import { liftFreezeCase } from '../saga/frozen.ts'
import { requestWake } from '../saga/gate.ts'
import { snakeCase } from './required-details.ts'
import type { Services } from './services.ts'

/** A detail that is left out stays as it is, and null clears it. */
export type DetailsChange = { [Name in keyof HolderDetails]?: HolderDetails[Name] | null }

export type WithDetails<Fields> = Fields & { details?: DetailsChange }

function changed(details: HolderDetails, change: DetailsChange = {}): HolderDetails {
  const given = Object.entries(change).filter(([, value]) => value !== undefined)
  return Object.fromEntries(Object.entries({ ...details, ...Object.fromEntries(given) }).filter(([, value]) => value))
}

/** An account's fields, as the API names them. */
function auditable(fields: AccountChange, currency: Account['currency']): object {
  const { name, country, type, birthDate, externalId, metadata, perTransferMax, perDayMax } = fields
  const limit = (amount: bigint | null | undefined): unknown =>
    typeof amount === 'bigint' ? moneyJson(money(amount, currency)) : amount
  const limits = { per_transfer: limit(perTransferMax), per_day: limit(perDayMax) }
  return { name, country, type, birth_date: birthDate, external_id: externalId, metadata, ...limits }
}

export function unlessErased(account: Account): Account {
  if (!account.erasedAt) return account
  throw fieldProblem('account_frozen', 'account_id', 'The account has been erased, and stays frozen. Open a new one.')
}

/**
 * Transfers' ids depend on their account's, so an account that is opened again after a restore must get the same id.
 * Without an idempotency key, the id comes from the holder's name, under a secret that keeps others from working it
 * out.
 */
export async function createAccount(
  { db, now, cursorKey, keyring }: Pick<Services, 'db' | 'now' | 'cursorKey' | 'keyring'>,
  account: WithDetails<NewAccount>,
  actor: Actor,
  idempotency?: Idempotency,
): Promise<Created> {
  const isKeyed = idempotency !== undefined && !idempotency.isFromForm
  const likeness = [cursorKey.toString('hex'), account.name.toLowerCase(), account.country, account.currency]
  const idAt: Series = (place) => derivedId('acct', ...likeness, account.externalId ?? '', place)
  const countAlike = async (from: Database): Promise<number> =>
    (await nextPlaces([idAt], (ids) => accountsById(from, ids)))[0] as number
  let opened: string | undefined

  const { id, replayed } = await createOnce(db, { prefix: 'acct', idempotency }, async (tx, keyed) => {
    if (!isKeyed) await lockOpening(tx)
    const id = isKeyed ? keyed : idAt(await countAlike(tx))
    opened = id
    const number = await openAccount(tx, { name: customerAccount(id), currency: account.currency, kind: 'customer' })
    const details = sealDetails(keyring, number, changed({}, account.details))
    await insertAccount(tx, { ...account, details, number, id, createdAt: now() })
    const { country, currency, perTransferMax, perDayMax } = account
    const detail = auditable({ country, perTransferMax, perDayMax }, currency)
    await audit(tx, [{ actor, action: 'account.create', subject: id, detail }], now())
  })
  return { id: opened ?? (isKeyed ? id : idAt((await countAlike(db)) - 1)), replayed }
}

export async function updateAccount(
  { db, now, keyring }: Pick<Services, 'db' | 'now' | 'keyring'>,
  { id, number }: Account,
  { details: given = {}, ...fields }: WithDetails<AccountChange>,
  actor: Actor,
  reason?: string,
): Promise<void> {
  if (Object.values({ ...given, ...fields }).every((value) => value === undefined)) return
  await db.transaction(async (tx) => {
    const before = unlessErased(await lockAccountDetails(tx, id))
    const stored = openDetails(keyring, number, before.details)
    const details = changed(stored, given)
    const names = (Object.keys(given) as (keyof HolderDetails)[]).filter(
      (name) => !isDeepStrictEqual(stored[name], details[name]),
    )
    const detail = beforeAndAfter(auditable(before, before.currency), auditable(fields, before.currency))
    const travels = names.length > 0 || ['name', 'country', 'type', 'birth_date'].some((name) => name in detail.after)
    if (travels) await keepFormerDetails(tx, before, now())
    const revision = before.revision + Number(travels)
    await changeAccount(tx, id, { ...fields, details: sealDetails(keyring, number, details), revision })
    // The log says which details changed, and never holds them.
    const logged = names.length > 0 ? { ...detail, details_changed: names.map(snakeCase).join(', ') } : detail
    await audit(tx, [{ actor, action: 'account.update', subject: id, reason, detail: logged }], now())
  })
}

interface FreezeChange {
  frozen: boolean
  actor: Actor
  reason: string
}

export const freezeAccount = (
  { db, jobs, now }: Pick<Services, 'db' | 'jobs' | 'now'>,
  account: Account,
  change: FreezeChange,
): Promise<void> =>
  db.transaction(async (tx) => {
    await changeFreeze(tx, jobs, account, change, now())
    if (!change.frozen) await liftFreezeCase(tx, account.id, now())
  })

export async function changeFreeze(
  tx: Database,
  jobs: Jobs,
  { id, number }: Account,
  { frozen, actor, reason }: FreezeChange,
  now: Date,
): Promise<void> {
  const before = (await lockAccounts(tx, [number])).get(number) as Balance
  unlessErased(await lockAccountDetails(tx, id))
  await setFrozen(tx, number, frozen)
  // Waiting transfers are woken after a freeze too, so that one which waits for something else shows the freeze as its
  // cause.
  await requestWake(jobs, tx)
  const detail = beforeAndAfter({ frozen: before.frozen }, { frozen })
  await audit(tx, [{ actor, action: frozen ? 'account.freeze' : 'account.unfreeze', subject: id, reason, detail }], now)
}
