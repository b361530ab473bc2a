import { lockAccounts } from '../../ledger/index.ts'
import { Problem } from '../platform/problem.ts'
import { type Holder, sendersOf } from '../records/accounts.ts'
import { insertBatches } from '../records/batches.ts'
import { vault } from '../records/chart.ts'
import { lockNextSequence, skipSequencesBelow } from '../records/deployment.ts'
import { markQuotesSpent } from '../records/quotes.ts'
import { readEarlierAcceptances } from '../records/transfers/acceptance.ts'
import { insertTransfers } from '../records/transfers/store.ts'
import { type Order, Progress, type Transfer, transferOf } from '../records/transfers/transfer.ts'
import { type CommitServices, withCommit } from '../saga/commit.ts'
import { begin } from '../saga/drive.ts'
import type { SagaServices } from '../saga/services.ts'
import type { Commit } from '../saga/step.ts'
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
import { readDetailCheck } from './required-details.ts'

export type AcceptServices = CommitServices & Pick<SagaServices, 'lists'>

/** Accepts or refuses requests in one commit, and runs the saga's first step on those that it accepts. */
export function accept(services: AcceptServices, requests: SendRequest[]): Promise<(Acceptance | Problem)[]> {
  return withCommit(services, async (commit) => {
    const facts = await readAdmissionFacts(requests, commit)
    const admissions = admit(requests, facts)
    const admitted = requests.filter((_, index) => admissions[index] === 'new')
    for (const request of admitted) await request.alongside?.(commit)
    const accepted = await store(admitted, facts, commit, services)
    return admissions.map((admission, index): Acceptance | Problem => {
      if (admission instanceof Problem) return admission
      if (admission === 'replay') return { replayed: true }
      return { replayed: false, transfers: accepted.get(requests[index] as SendRequest) ?? [] }
    })
  })
}

/** Every acceptance locks the vault first, so no other can change what is read after that, in any process. */
async function readAdmissionFacts(
  requests: SendRequest[],
  { tx, chart, now, settings }: Commit,
): Promise<AdmissionFacts> {
  const vaultId = chart(vault, 'USDC')
  const senders = await lockAccounts(tx, [vaultId, ...requests.map(({ account }) => account.number)])
  const earlier = await readEarlierAcceptances(
    tx,
    requests.map(({ id }) => id),
    quoteIdsOf(requests),
    [...new Set(requests.flatMap(({ actor }) => actor.keyId ?? []))],
  )
  const duplicates = await readDuplicates(tx, requests, now)
  const holders = await sendersOf(
    tx,
    requests.map(({ account }) => ({ account: account.number })),
  )
  const currencies = [...holders.values()].map(({ currency }) => currency)
  const checkDetails = await readDetailCheck(tx, settings, currencies)
  const usdcAvailable = senders.get(vaultId)?.available.amount ?? 0n
  return { ...earlier, duplicates, now, senders, holders, checkDetails, usdcAvailable }
}

const quoteIdsOf = (requests: SendRequest[]): string[] => requests.flatMap(({ quote }) => (quote ? [quote.id] : []))

/** Numbers and stores the requests' transfers, and gives them by request. */
async function store(
  admitted: SendRequest[],
  { keyNumbers, holders }: AdmissionFacts,
  commit: Commit,
  services: AcceptServices,
): Promise<Map<SendRequest, Transfer[]>> {
  if (admitted.length === 0) return new Map()
  const { tx, now } = commit
  const keyOf = ({ actor }: SendRequest): number | null => keyNumbers[actor.keyId ?? ''] ?? null
  const first = await lockNextSequence(tx)
  const rows = admitted.flatMap((request) => request.priced.map((priced) => ({ request, priced })))
  await skipSequencesBelow(tx, first + rows.length)

  const notStarted = new Progress()
  const unheld = rows.map(({ request, priced }, index) =>
    transferOf(
      orderOf(first + index, priced, request, holders.get(request.account.number) as Holder, commit),
      notStarted,
    ),
  )
  const cohort = await begin(unheld, commit, services)
  const stored = rows.map(({ request, priced: { externalId, metadata } }, index) => {
    const [fingerprint, batchId] = isBatch(request) ? [null, request.id] : [request.fingerprint, null]
    const fields = { fingerprint, batchId, externalId, metadata, createdBy: keyOf(request) }
    return { transfer: cohort[index] as Transfer, fields }
  })
  await insertTransfers(tx, stored, now)
  await commit.announce(cohort)

  const accepted = new Map(admitted.map((request) => [request, cohort.splice(0, request.priced.length)]))
  const batches = admitted.filter(isBatch).map((batch) => ({
    id: batch.id,
    fingerprint: batch.fingerprint,
    account: batch.account.number,
    firstSequence: accepted.get(batch)?.[0]?.sequence as number,
    size: batch.priced.length,
    createdBy: keyOf(batch),
    totalSend: totalOf(batch.priced, 'send'),
    createdAt: now,
  }))
  await insertBatches(tx, batches)
  await markQuotesSpent(tx, quoteIdsOf(admitted))
  return accepted
}

const orderOf = (
  sequence: number,
  { id, rail, price, recipient, reference, purpose, sourceOfFunds }: PricedTransfer,
  request: SendRequest,
  sender: Holder,
  { now, settings }: Commit,
): Order => ({
  sequence,
  id,
  account: sender.number,
  senderRevision: sender.revision,
  isInBatch: isBatch(request),
  rail,
  partner: settings.corridors[rail]?.partner as string,
  provider: settings.corridors[rail]?.rail.name as string,
  recipient,
  reference,
  purpose,
  sourceOfFunds,
  createdAt: now,
  ...price,
})
