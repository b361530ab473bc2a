// The people whom an account pays again and again.

import { isDeepStrictEqual } from 'node:util'
import { keyOfAccount, type RailName } from '../../rails/index.ts'
import type { Database } from '../platform/database.ts'
import { fieldProblem, fieldsProblem, notFound, Problem } from '../platform/problem.ts'
import { lockAccountDetails, type Sender } from '../records/accounts.ts'
import { audit } from '../records/audit.ts'
import {
  markDeleted,
  type RecipientFields,
  type RecipientRecord,
  savedRecipientsNamed,
  storeRecipients,
} from '../records/recipients.ts'
import { type Created, createOnce, findReplay, type Idempotency } from '../records/requests.ts'
import { type Recipient, withExtras } from '../records/transfers/transfer.ts'
import { unlessErased } from './accounts.ts'
import type { Caller } from './callers.ts'
import { knownRail } from './known-rails.ts'
import { screenSavedNow } from './list-upkeep.ts'
import { lookUpNames, type NameCheck } from './names.ts'
import { checkRecipient, type GivenRecipient } from './recipients.ts'
import type { Services } from './services.ts'

export type RecipientServices = Pick<Services, 'db' | 'jobs' | 'now' | 'providers' | 'settings'>

/** A recipient's own fields and its rail's stand beside `rail` and `external_id`. */
export interface RecipientRequest extends GivenRecipient {
  rail: RailName
  external_id?: string | null
}

export type Unchecked = Omit<RecipientFields, 'nameCheck' | 'nameCheckedAt'>

/** Someone is waiting for the answer. */
const lookupsWithinMs = 10_000

/** Asks who holds each account. A name that differs is kept with the recipient, so that it is screened too. */
export async function withNameChecks(services: RecipientServices, all: Unchecked[]): Promise<RecipientFields[]> {
  const accounts = all.map(({ rail, recipient }) => ({ rail, name: recipient.name, account: withExtras(recipient) }))
  const checks = await lookUpNames(services, accounts, { withinMs: lookupsWithinMs })
  const now = services.now()
  return all.map((each, index) => {
    const { result, heldName } = checks[index] as NameCheck
    const { recipient } = each
    if (result === 'unchecked') return { ...each, nameCheck: result, nameCheckedAt: null }
    const other = heldName && heldName !== recipient.name ? heldName : undefined
    return { ...each, recipient: { ...recipient, heldName: other }, nameCheck: result, nameCheckedAt: now }
  })
}

export const isSameAccount = (a: Pick<Recipient, 'account'>, b: Pick<Recipient, 'account'>): boolean =>
  keyOfAccount(a.account) === keyOfAccount(b.account)

/** The holder's name belongs to the account, so it outlasts any other change, and a lookup that gets no answer. */
export const keepingHeldName = (before: RecipientFields, after: Recipient): Recipient =>
  isSameAccount(before.recipient, after) && before.nameCheck !== 'unchecked' && before.nameCheck !== 'no_account'
    ? { ...after, heldName: [before.recipient.heldName ?? before.recipient.name].find((name) => name !== after.name) }
    : after

function checked({ settings }: RecipientServices, { rail, external_id: _, ...given }: RecipientRequest): Recipient {
  knownRail(rail, settings)
  try {
    return checkRecipient(settings.rails, rail, given)
  } catch (error) {
    if (!(error instanceof Problem)) throw error
    throw fieldsProblem(
      error.code,
      error.errors.map((each) => ({ ...each, field: each.field.replace(/^recipient\./, '') })),
    )
  }
}

/** One account's recipients are changed one request at a time, and not while the account is being erased. */
export async function lockRecipientsOf(tx: Database, senderId: string): Promise<void> {
  unlessErased(await lockAccountDetails(tx, senderId))
}

async function refuseTakenId(tx: Database, sender: number, { id, externalId }: Unchecked): Promise<void> {
  const other = externalId && (await savedRecipientsNamed(tx, sender, [externalId])).get(externalId)
  if (other && other.id !== id)
    throw fieldProblem(
      'recipient_exists',
      'external_id',
      `The recipient ${other.id} has this external id. Change that one.`,
    )
}

export async function saveRecipient(
  services: RecipientServices,
  sender: Sender,
  request: RecipientRequest,
  actor: Caller,
  idempotency: Idempotency | undefined,
): Promise<Created> {
  const creation = { prefix: 'rcp', scope: sender.id, idempotency } as const
  const replay = await findReplay(services.db, creation)
  if (replay) return replay
  const given = {
    id: '',
    rail: request.rail,
    recipient: checked(services, request),
    externalId: request.external_id || null,
  }
  const [fields] = (await withNameChecks(services, [given])) as [RecipientFields]
  const created = await createOnce(services.db, creation, async (tx, id) => {
    const now = services.now()
    await lockRecipientsOf(tx, sender.id)
    await refuseTakenId(tx, sender.number, given)
    await storeRecipients(tx, sender.number, [{ ...fields, id }], actor.keyId, now)
    await audit(tx, [{ actor, action: 'recipient.create', subject: id, detail: { account_id: sender.id } }], now)
  })
  screenSavedNow(services)
  return created
}

/** A field that is left out stays as it is, and null or blank text clears it. */
export type RecipientChange = Record<string, unknown>

/** On another rail none of the old account's fields is kept, and with another account none of its optional ones. */
function requestAfter(services: RecipientServices, before: RecipientRecord, change: RecipientChange): RecipientRequest {
  const { rail, externalId, recipient } = before
  const { name, type, birthDate, address, account, extras } = recipient
  const merged = (ofRail: object): RecipientRequest => {
    const fields = { rail, external_id: externalId, name, type, birth_date: birthDate, address, ...ofRail, ...change }
    return Object.fromEntries(Object.entries(fields).filter(([, value]) => value)) as RecipientRequest
  }
  if ((change.rail ?? rail) !== rail) return merged({})
  const bare = merged(account)
  return isSameAccount(checked(services, bare), recipient) ? merged({ ...account, ...extras }) : bare
}

const asJson = (value: unknown): unknown => JSON.parse(JSON.stringify(value))

export const isUnchanged = (before: Unchecked, after: Unchecked): boolean =>
  isDeepStrictEqual(
    asJson([before.rail, before.externalId, before.recipient]),
    asJson([after.rail, after.externalId, after.recipient]),
  )

/** The name is checked again if it or the account has changed, or `checksName` asks for that. */
export async function changeRecipient(
  services: RecipientServices,
  before: RecipientRecord,
  change: RecipientChange,
  actor: Caller,
  { checksName = false } = {},
): Promise<void> {
  const { id, account, accountId, nameCheck, nameCheckedAt } = before
  const request = requestAfter(services, before, change)
  const recipient = keepingHeldName(before, checked(services, request))
  const after = { id, rail: request.rail, recipient, externalId: request.external_id || null }
  if (isUnchanged(before, after) && !checksName && !before.deletedAt) return
  const isSameHolder = isSameAccount(before.recipient, recipient) && before.recipient.name === recipient.name
  const [asked] = isSameHolder && !checksName ? [] : await withNameChecks(services, [after])
  const fields =
    asked && !(isSameHolder && asked.nameCheck === 'unchecked') ? asked : { ...after, nameCheck, nameCheckedAt }
  await services.db.transaction(async (tx) => {
    const now = services.now()
    await lockRecipientsOf(tx, accountId)
    const current = (await savedRecipientsNamed(tx, account, [id])).get(id)
    if (!current) throw notFound('recipient')
    if (!isUnchanged(before, current))
      throw new Problem('recipient_changed', 'Someone else has just changed this recipient. Read it, and try again.')
    await refuseTakenId(tx, account, after)
    await storeRecipients(tx, account, [fields], actor.keyId, now)
    const detail = { account_changed: !isSameAccount(before.recipient, recipient) }
    await audit(
      tx,
      [{ actor, action: checksName ? 'recipient.check_name' : 'recipient.update', subject: id, detail }],
      now,
    )
  })
  screenSavedNow(services)
}

/** It is safe to repeat. Transfers that were accepted go on. */
export const deleteRecipient = (
  { db, now }: Pick<Services, 'db' | 'now'>,
  { id, accountId }: RecipientRecord,
  actor: Caller,
): Promise<void> =>
  db.transaction(async (tx) => {
    await lockRecipientsOf(tx, accountId)
    if (await markDeleted(tx, id, now())) await audit(tx, [{ actor, action: 'recipient.delete', subject: id }], now())
  })
