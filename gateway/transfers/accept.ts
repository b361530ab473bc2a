import { inArray, sql } from 'drizzle-orm'
import { anyOf, lockAccounts } from '../../ledger/index.ts'
import { audit } from '../access/audit.ts'
import { haltedSql } from '../cases/cases.ts'
import { vault } from '../chart.ts'
import type { Database } from '../database/connect.ts'
import { takeSequences } from '../database/deployment.ts'
import type { Gateway } from '../gateway.ts'
import { idDigits } from '../ids.ts'
import { Problem } from '../problem.ts'
import { quotes } from '../quotes/schema.ts'
import { type Commit, commit } from '../saga/commit.ts'
import { hold } from '../saga/steps/hold.ts'
import { admit, type Books } from './admit.ts'
import { type Acceptance, type Application, type Draft, isBatch, totalOf } from './application.ts'
import { batches } from './schema.ts'
import { insertTransfers } from './store.ts'
import { atOnce, type Mark, type Progress, type Transfer } from './transfer.ts'

/** Accepts or refuses applications in one commit, and runs the saga's first step on those that it accepts. */
export function accept(gateway: Gateway, applications: Application[]): Promise<(Acceptance | Problem)[]> {
  return commit(gateway, async (unit) => {
    const admissions = admit(applications, await readBooks(applications, unit))
    const admitted = applications.filter((_, index) => admissions[index] === 'new')
    const accepted = admitted.length > 0 ? await store(admitted, unit) : new Map<Application, Transfer[]>()
    return admissions.map((admission, index): Acceptance | Problem => {
      if (admission instanceof Problem) return admission
      if (admission === 'replay') return { replayed: true }
      return { replayed: false, transfers: accepted.get(applications[index] as Application) ?? [] }
    })
  })
}

/** Every acceptance locks the vault, so what is read after that cannot be overtaken by a twin in any process. */
async function readBooks(applications: Application[], { tx, gateway, now }: Commit): Promise<Books> {
  const vaultId = gateway.chart(vault, 'USDC')
  const senders = await lockAccounts(tx, [vaultId, ...applications.map(({ account }) => account.number)])
  const quoteIds = applications.flatMap(({ quote }) => (quote ? [idDigits(quote.id)] : []))
  const [state] = await tx.execute<{ halted: boolean; spent: string[]; accepted: Record<string, string> | null }>(sql`
    select ${haltedSql} as halted,
      array(select 'quote_' || replace(id::text, '-', '') from gateway.quote where id = ${anyOf(quoteIds, 'uuid')} and spent) as spent,
      (select json_object_agg(id, fingerprint) from (${fingerprintsSql(applications)}) found) as accepted`)
  return {
    halted: !!state?.halted,
    now,
    senders,
    usdcAvailable: senders.get(vaultId)?.available.amount ?? 0n,
    fingerprints: new Map(Object.entries(state?.accepted ?? {})),
    spentQuotes: new Set(state?.spent),
  }
}

function fingerprintsSql(applications: Pick<Application, 'id'>[]): ReturnType<typeof sql> {
  const ids = anyOf(
    applications.map(({ id }) => idDigits(id)),
    'uuid',
  )
  return sql`
    select prefix || replace(id::text, '-', '') as id, replace(fingerprint::text, '-', '') as fingerprint from (
      select 'tr_' as prefix, id, fingerprint from gateway.transfer where id = ${ids}
      union all select 'batch_', id, fingerprint from gateway.batch where id = ${ids}
    ) accepted`
}

/** The fingerprint of the request that was accepted under this id, if one was. */
export async function acceptedFingerprint(db: Database, id: string): Promise<string | undefined> {
  return (await db.execute<{ fingerprint: string }>(fingerprintsSql([{ id }])))[0]?.fingerprint
}

async function store(admitted: Application[], unit: Commit): Promise<Map<Application, Transfer[]>> {
  const { tx, now, gateway } = unit
  const progress = held()
  const unsaved: Mark[] = [
    { step: 'hold', happening: 'done', at: now, change: { from: null, to: 'processing', step: 'screen', version: 1 } },
  ]
  let sequence = await takeSequences(
    tx,
    admitted.reduce((count, { drafts }) => count + drafts.length, 0),
  )
  const transferOf = ({ id, rail, price, recipient, reference }: Draft, account: number): Transfer => ({
    sequence: sequence++,
    id,
    account,
    rail,
    partner: gateway.settings.corridors[rail]?.partner as string,
    recipient,
    reference,
    createdAt: now,
    ...price,
    progress,
    unsaved,
    troubled: false,
  })

  const accepted = new Map(
    admitted.map((each) => [each, each.drafts.map((draft) => transferOf(draft, each.account.number))]),
  )
  const rows = [...accepted].flatMap(([application, transfers]) =>
    transfers.map((transfer, row) => {
      const { externalId, metadata } = application.drafts[row] as Draft
      const [fingerprint, batchId] = isBatch(application) ? [null, application.id] : [application.fingerprint, null]
      return { transfer, labels: { fingerprint, batchId, externalId, metadata } }
    }),
  )
  const cohort = rows.map((row) => row.transfer)
  await insertTransfers(tx, rows, now)
  await hold.execute(cohort, unit)
  await storeRequests(accepted, unit)
  await unit.announce(cohort)
  return accepted
}

async function storeRequests(accepted: Map<Application, Transfer[]>, { tx, now }: Commit): Promise<void> {
  const applications = [...accepted.keys()]
  const quoteIds = applications.flatMap(({ quote }) => (quote ? [quote.id] : []))
  if (quoteIds.length > 0) await tx.update(quotes).set({ spent: true }).where(inArray(quotes.id, quoteIds))

  const batchRows = applications.filter(isBatch).map((batch) => ({
    id: batch.id,
    fingerprint: batch.fingerprint,
    account: batch.account.number,
    firstSequence: accepted.get(batch)?.[0]?.sequence as number,
    size: batch.drafts.length,
    totalSend: totalOf(batch.drafts, 'send'),
    createdAt: now,
  }))
  if (batchRows.length > 0) await tx.insert(batches).values(batchRows)

  const actions = applications.map(({ actor, id }) => ({
    actor,
    action: isBatch({ id }) ? 'batch.create' : 'transfer.create',
    subject: id,
  }))
  await audit(tx, actions, now)
}

const held = (): Progress => ({
  revision: 0,
  version: 1,
  status: 'processing',
  step: 'screen',
  dueAt: atOnce,
  settlement: null,
  logIndex: null,
  gasShareWei: null,
  payoutIntent: false,
  receipt: null,
  remarks: {},
})
