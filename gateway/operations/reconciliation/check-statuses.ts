import type { RailAnswer } from '../../../rails/index.ts'
import { inPages } from '../../platform/groups.ts'
import type { Finding } from '../../records/reconciliation/break.ts'
import type { ProviderCheckpoint } from '../../records/reconciliation/checkpoint.ts'
import { sequencesAfter } from '../../records/reconciliation/claims.ts'
import { endedAfter, endedAmong, payoutsByIds } from '../../records/reconciliation/matches.ts'
import { sendersAsSent } from '../../records/sender-details.ts'
import { decisiveAttempt } from '../../records/transfers/payout.ts'
import { loadTransfers } from '../../records/transfers/store.ts'
import type { Transfer } from '../../records/transfers/transfer.ts'
import { type NotificationServices, takeNotification } from '../../saga/notifications.ts'
import { ask, payoutOf } from '../../saga/payout/calls.ts'
import { type Provider, ProviderSilent } from '../../saga/providers.ts'
import { unlessHalted } from '../../saga/step.ts'
import { forgottenBy, judgeLine, missingLine, rememberedForMinMs, sourceOf } from './judge-line.ts'
import type { Check } from './run.ts'

/** Each payout costs a call under the provider's rate limit, which payments need too, so only a few are asked about at a time. */
const payoutsAtOnce = 8
const payoutsPerSlice = 50
const eventsPerPage = 200
const transfersPerPage = 4_000

type ProviderStatus = { transfer: Transfer; key: string; answer: RailAnswer }

/** For a provider with no statement: asks about each payout that has ended since the last run, and some older ones. */
export async function checkStatuses(
  services: NotificationServices,
  provider: Provider,
  checkpoint: ProviderCheckpoint,
  check: Check,
): Promise<void> {
  const { db, now } = services
  const asked = new Set<number>()
  let isAnySilent = false
  /** False if the provider seems to be down, because it left a whole page unanswered. */
  async function compareAll(sequences: number[]): Promise<boolean> {
    for (const page of inPages(
      sequences.filter((sequence) => !asked.has(sequence)),
      payoutsAtOnce,
    )) {
      const answered = await compare(services, provider, page, check)
      if (!check.full) for (const sequence of page) asked.add(sequence)
      isAnySilent ||= answered < page.length
      if (answered === 0 && page.length > 1) return false
    }
    return true
  }

  const until = now()
  let isUp = await compareAll([...new Set(check.openBreaks().map(({ at: sequence }) => sequence as number))])
  while (isUp && !check.isOutOfTime(sourceOf(provider))) {
    const ended = await endedAfter(db, { position: checkpoint.event, until, limit: eventsPerPage })
    if (!ended) break
    // A full run asks about every payout below, so it only moves the checkpoint here.
    if (!check.full) isUp = await compareAll(await endedAmong(db, provider, ended.sequences))
    if (!isAnySilent) checkpoint.event = ended.position
    else break
  }

  if (check.full) checkpoint.sweptTo = null
  while (isUp && !check.isOutOfTime(sourceOf(provider))) {
    const page = await sequencesAfter(db, checkpoint.sweptTo ?? -1, transfersPerPage)
    const ended = await endedAmong(db, provider, page)
    isUp = await compareAll(check.full ? ended : ended.slice(0, payoutsPerSlice))
    const isCut = !check.full && ended.length > payoutsPerSlice
    if (isUp) checkpoint.sweptTo = (isCut ? ended[payoutsPerSlice - 1] : page[transfersPerPage - 1]) ?? null
    if (!check.full || checkpoint.sweptTo === null) break
  }
  if (isAnySilent) throw new ProviderSilent(Promise.resolve())
}

/** Has the saga book what the provider now says of these ended payouts. */
export async function askAgainAbout(
  services: NotificationServices,
  provider: Provider,
  sequences: number[],
): Promise<void> {
  for (const page of inPages(sequences, payoutsAtOnce))
    await book(services, provider, await askAbout(services, provider, page))
}

async function askAbout(
  { db, keyring }: NotificationServices,
  provider: Provider,
  sequences: number[],
): Promise<ProviderStatus[]> {
  const transfers = await loadTransfers(db, sequences)
  const senders = await sendersAsSent(db, keyring, transfers)
  return Promise.all(
    transfers.map(async (transfer) => {
      const payout = payoutOf(
        provider.rules,
        transfer,
        decisiveAttempt(transfer.progress.attempts)?.number ?? 1,
        senders,
      )
      return { transfer, key: payout.key, answer: (await ask(provider, 'status', payout)).answer }
    }),
  )
}

const isUnbooked = ({ transfer: { progress }, answer }: ProviderStatus): boolean =>
  answer.kind === 'returned'
    ? progress.status === 'completed'
    : answer.kind === 'paid' && progress.payout.receipt === undefined

const book = (services: NotificationServices, provider: Provider, statuses: ProviderStatus[]): Promise<void> =>
  takeNotification(services, provider, {
    results: statuses.filter(isUnbooked).map(({ key, answer }) => ({ key, answer })),
  })

const saysNothing = ({ kind }: RailAnswer): boolean =>
  kind === 'unknown' || kind === 'try_later' || kind === 'unauthorized'

/** Gives how many of them the provider answered for. */
async function compare(
  services: NotificationServices,
  provider: Provider,
  sequences: number[],
  check: Check,
): Promise<number> {
  const statuses = (await askAbout(services, provider, sequences)).filter(({ answer }) => !saysNothing(answer))
  // Without a statement, this may be the only way in which the saga learns of a return.
  if (!check.readOnly && statuses.some(isUnbooked)) await unlessHalted(() => book(services, provider, statuses))

  const booked = await payoutsByIds(
    services.db,
    provider,
    statuses.map(({ transfer }) => transfer.id),
  )
  for (const [index, { transfer, key, answer }] of statuses.entries()) {
    const { id, sequence, receive, createdAt, progress } = transfer
    const wasPaid = progress.status === 'completed' || progress.status === 'returned'
    const isOld = services.now().getTime() - createdAt.getTime() > rememberedForMinMs
    if (answer.kind === 'not_found' && isOld) {
      if (wasPaid) check.skip(forgottenBy(provider))
      continue
    }
    let finding: Finding | string | undefined
    if (answer.kind === 'paid' || answer.kind === 'returned') {
      const { kind, receipt } = answer
      const line = {
        kind,
        key,
        receipt,
        amount: String(receive.amount),
        currency: receive.currency,
        charge: null,
        atMs: 0,
      }
      finding = judgeLine(provider, line, booked[index])
      if (kind === 'paid' && progress.payout.kind === 'returned')
        finding = missingLine(provider, 'returned', id, receive)
    } else if (wasPaid) finding = missingLine(provider, 'paid', id, receive)

    check.mend(({ at }) => at === sequence)
    if (typeof finding === 'object') check.report({ ...finding, at: sequence, said: undefined })
  }
  return statuses.length
}
