import { lockAccounts } from '../../ledger/index.ts'
import { giveWay } from '../platform/give-way.ts'
import { Problem } from '../platform/problem.ts'
import { insertBatches } from '../records/batches.ts'
import { vault } from '../records/chart.ts'
import { lockNextSequence, skipSequencesBelow } from '../records/deployment.ts'
import { markQuotesSpent } from '../records/quotes.ts'
import { readEarlierAcceptances } from '../records/transfers/acceptance.ts'
import { unsent } from '../records/transfers/payout.ts'
import { insertTransfers } from '../records/transfers/store.ts'
import {
  atOnce,
  cohortSizeMax,
  type Progress,
  type Transfer,
  type UnsavedTimelineEntry,
} from '../records/transfers/transfer.ts'
import type { CommitServices } from '../saga/commit.ts'
import { withCommit } from '../saga/commit.ts'
import type { Commit } from '../saga/step.ts'
import { hold } from '../saga/steps/hold.ts'
import {
  type Acceptance,
  type AdmissionFacts,
  admit,
  isBatch,
  type PricedTransfer,
  type SendRequest,
  totalOf,
} from './admit.ts'
import { readDuplicates } from './duplicates.ts'

/** Accepts or refuses requests in one commit, and runs the saga's first step on those that it accepts. */
export function accept(services: CommitServices, requests: SendRequest[]): Promise<(Acceptance | Problem)[]> {
  return withCommit(services, async (commit) => {
    const [facts, first] = await Promise.all([readAdmissionFacts(requests, commit), lockNextSequence(commit.tx)])
    const admissions = admit(requests, facts)
    const keyOf = ({ actor }: SendRequest): number | null => facts.keyNumbers[actor.keyId ?? ''] ?? null
    const admitted = requests.filter((_, index) => admissions[index] === 'new')
    for (const request of admitted) await request.alongside?.(commit)
    const accepted =
      admitted.length > 0 ? await store(admitted, first, keyOf, commit) : new Map<SendRequest, Transfer[]>()
    return admissions.map((admission, index): Acceptance | Problem => {
      if (admission instanceof Problem) return admission
      if (admission === 'replay') return { replayed: true }
      return { replayed: false, transfers: accepted.get(requests[index] as SendRequest) ?? [] }
    })
  })
}

/** Every acceptance locks the vault, so what is read after that cannot be overtaken by a twin in any process. */
async function readAdmissionFacts(requests: SendRequest[], { tx, chart, now }: Commit): Promise<AdmissionFacts> {
  const vaultId = chart(vault, 'USDC')
  const [senders, earlier, duplicates] = await Promise.all([
    lockAccounts(tx, [vaultId, ...requests.map(({ account }) => account.number)]),
    readEarlierAcceptances(
      tx,
      requests.map(({ id }) => id),
      quoteIdsOf(requests),
      [...new Set(requests.flatMap(({ actor }) => actor.keyId ?? []))],
    ),
    readDuplicates(tx, requests, now),
  ])
  return { ...earlier, duplicates, now, senders, usdcAvailable: senders.get(vaultId)?.available.amount ?? 0n }
}

const quoteIdsOf = (requests: SendRequest[]): string[] => requests.flatMap(({ quote }) => (quote ? [quote.id] : []))

type KeyOf = (request: SendRequest) => number | null

async function store(
  admitted: SendRequest[],
  firstSequence: number,
  keyOf: KeyOf,
  commit: Commit,
): Promise<Map<SendRequest, Transfer[]>> {
  const { tx, now, settings } = commit
  const progress = held()
  const unsavedTimeline: UnsavedTimelineEntry[] = [
    { step: 'hold', event: 'done', at: now, change: { from: null, to: 'processing', step: 'screen', version: 1 } },
  ]
  let sequence = firstSequence
  const transferOf = ({ id, rail, price, recipient, reference }: PricedTransfer, request: SendRequest): Transfer => ({
    sequence: sequence++,
    id,
    account: request.account.number,
    isInBatch: isBatch(request),
    rail,
    partner: settings.corridors[rail]?.partner as string,
    provider: settings.corridors[rail]?.rail.name as string,
    recipient,
    reference,
    createdAt: now,
    send: price.send,
    principal: price.principal,
    fees: price.fees,
    usdc: price.usdc,
    receive: price.receive,
    progress,
    unsavedTimeline,
    stored: progress,
  })

  const accepted = new Map(admitted.map((each) => [each, each.priced.map((transfer) => transferOf(transfer, each))]))
  const rows = [...accepted].flatMap(([request, transfers]) =>
    transfers.map((transfer, row) => {
      const { externalId, metadata } = request.priced[row] as PricedTransfer
      const [fingerprint, batchId] = isBatch(request) ? [null, request.id] : [request.fingerprint, null]
      return { transfer, fields: { fingerprint, batchId, externalId, metadata, createdBy: keyOf(request) } }
    }),
  )
  const cohort = rows.map((row) => row.transfer)
  const pause = (): Promise<void> | undefined => (cohort.length > cohortSizeMax ? giveWay() : undefined)
  await pause()
  commit.meanwhile(skipSequencesBelow(tx, sequence))
  commit.meanwhile(insertTransfers(tx, rows, now))
  await pause()
  await hold.execute(cohort, commit)
  await pause()
  storeRequests(accepted, keyOf, commit)
  commit.announce(cohort)
  return accepted
}

function storeRequests(accepted: Map<SendRequest, Transfer[]>, keyOf: KeyOf, { tx, now, meanwhile }: Commit): void {
  const requests = [...accepted.keys()]
  meanwhile(markQuotesSpent(tx, quoteIdsOf(requests)))

  const batchRows = requests.filter(isBatch).map((batch) => ({
    id: batch.id,
    fingerprint: batch.fingerprint,
    account: batch.account.number,
    firstSequence: accepted.get(batch)?.[0]?.sequence as number,
    size: batch.priced.length,
    createdBy: keyOf(batch),
    totalSend: totalOf(batch.priced, 'send'),
    createdAt: now,
  }))
  meanwhile(insertBatches(tx, batchRows))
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
  listVersion: null,
  attempts: [],
  payout: unsent,
})
