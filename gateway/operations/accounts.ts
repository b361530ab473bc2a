import { type Balance, lockAccounts, money, moneyJson, openAccount, setFrozen } from '../../ledger/index.ts'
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
import { liftFreezeCase } from '../saga/frozen.ts'
import { requestWake } from '../saga/gate.ts'
import type { Services } from './services.ts'

/** An account's fields, as the API names them. */
function auditable(fields: AccountChange, currency: Account['currency']): object {
  const { name, country, type, birthDate, externalId, metadata, perTransferMax, perDayMax } = fields
  const limit = (amount: bigint | null | undefined): unknown =>
    typeof amount === 'bigint' ? moneyJson(money(amount, currency)) : amount
  const limits = { per_transfer: limit(perTransferMax), per_day: limit(perDayMax) }
  return { name, country, type, birth_date: birthDate, external_id: externalId, metadata, ...limits }
}

function unlessErased(account: Account): Account {
  if (!account.erasedAt) return account
  throw fieldProblem('account_frozen', 'account_id', 'The account has been erased, and stays frozen. Open a new one.')
}

/**
 * Transfers' ids depend on their account's, so an account that is opened again after a restore must get the same id.
 * Without an idempotency key, the id comes from the holder's name, under a secret that keeps others from working it
 * out.
 */
export async function createAccount(
  { db, now, cursorKey }: Pick<Services, 'db' | 'now' | 'cursorKey'>,
  account: NewAccount,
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
    await insertAccount(tx, { ...account, number, id, createdAt: now() })
    const { country, currency, perTransferMax, perDayMax } = account
    const detail = auditable({ country, perTransferMax, perDayMax }, currency)
    await audit(tx, [{ actor, action: 'account.create', subject: id, detail }], now())
  })
  return { id: opened ?? (isKeyed ? id : idAt((await countAlike(db)) - 1)), replayed }
}

export async function updateAccount(
  { db, now }: Pick<Services, 'db' | 'now'>,
  { id }: Account,
  change: AccountChange,
  actor: Actor,
  reason?: string,
): Promise<void> {
  if (Object.values(change).every((value) => value === undefined)) return
  await db.transaction(async (tx) => {
    const before = unlessErased(await lockAccountDetails(tx, id))
    await changeAccount(tx, id, change)
    const detail = beforeAndAfter(auditable(before, before.currency), auditable(change, before.currency))
    await audit(tx, [{ actor, action: 'account.update', subject: id, reason, detail }], now())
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
