// Keeps a provider's breaker in the database, with the cases and jobs that go with each of its changes.
import { hash } from 'node:crypto'
import { type Currency, formatMoney, money, moneyJson } from '../../../ledger/index.ts'
import type { RailAnswer } from '../../../rails/index.ts'
import { randomId } from '../../platform/ids.ts'
import type { Jobs } from '../../platform/jobs.ts'
import { liftCases, type NewCase, openCases } from '../../records/cases.ts'
import type { Breaker, BreakerOutage, OutageCause, ProviderId } from '../../records/providers.ts'
import { isDownOnAnyRail, lockBreaker, readBreaker, saveBreaker } from '../../records/providers.ts'
import { openAttempt, payoutKey } from '../../records/transfers/payout.ts'
import { type Transfer, withExtras } from '../../records/transfers/transfer.ts'
import { requestWake } from '../gate.ts'
import type { Provider } from '../providers.ts'
import { type OutageJob, outageQueue } from '../queues.ts'
import type { Commit } from '../step.ts'
import { checked, isFailure, lacksFloat, type Reply, unknown } from './answers.ts'
import { type Evidence, isDown, nextBreaker } from './breaker.ts'
import { isAtPayout } from './decide.ts'

export const probeFirstMs = 1_000

const summaries: Record<Exclude<OutageCause, 'float_low'>, string> = {
  unavailable: 'It does not answer, or says that it is unavailable.',
  unauthorized: 'It refuses our credentials or our account. Check them with the provider.',
  account_refused: 'It refuses to pay from our account. Ask it why.',
  not_accepting: 'No payout can be handed to it. The last answer says why.',
}

/** Counts replies about locked transfers for and against their provider, and gives its breaker. */
export async function recordHealth(
  replies: [Transfer, Reply][],
  provider: Provider,
  jobs: Jobs,
  commit: Commit,
): Promise<Breaker> {
  const evidence = replies.flatMap(([transfer, reply]) => evidenceOf(transfer, reply, provider) ?? [])
  const next = (breaker: Breaker): Breaker => nextBreaker(breaker, evidence, commit.now.getTime())
  // Most replies change nothing, and need not queue for the provider's row.
  const read = await readBreaker(commit.tx, provider)
  if (next(read) === read) return read
  const lastAnswer = evidence.findLast(({ answer }) => isFailure(answer) || lacksFloat(answer))?.answer
  return changeBreaker(provider, next, { jobs, lastAnswer }, commit)
}

/** A notification about an attempt that had ended is old, and says nothing of the provider today. */
function evidenceOf(transfer: Transfer, { attempt, asked, answer }: Reply, provider: Provider): Evidence | undefined {
  const { sequence, account, recipient, receive, progress } = transfer
  const open = openAttempt(progress.attempts)
  if (!isAtPayout(progress) || (open?.number !== attempt && !asked)) return undefined
  // A wallet's number may stand for its bank, and is personal data.
  const bank = (): string =>
    hash(
      'sha256',
      provider.adapter.operatorOf?.(withExtras(recipient)) ?? provider.rules.bankOf(recipient.account),
    ).slice(0, 4)
  const isFirstCall = asked === 'submit' && open?.state === 'sending' && !open.code
  const isFirstTry = attempt === 1 && (isFirstCall || answer.kind === 'failed')
  return { sequence, sender: account, bank, amount: receive.amount, asked, answer, isFirstTry }
}

/** Changes a breaker under its lock, and gives the new one. */
export async function changeBreaker(
  provider: ProviderId,
  change: (breaker: Breaker) => Breaker,
  { jobs, lastAnswer, reason = 'The provider pays again.' }: { jobs: Jobs; lastAnswer?: RailAnswer; reason?: string },
  { tx, now, settings }: Commit,
): Promise<Breaker> {
  const { rail, name } = provider
  const before = await lockBreaker(tx, provider)
  const breaker = change(before)
  if (breaker === before) return breaker
  await saveBreaker(tx, provider, breaker)

  const { outage } = breaker
  if (outage?.since === before.outage?.since && outage?.cause === before.outage?.cause) {
    if (outage?.amountFrom !== before.outage?.amountFrom) await requestWake(jobs, tx)
    return breaker
  }
  await requestWake(jobs, tx)
  if (isDown(before) && !(await isDownOnAnyRail(tx, name))) await liftCases(tx, ['rail_down'], [name], reason, now)
  if (!outage) {
    await liftCases(tx, ['float_low'], [`${name} ${rail}`], reason, now)
    return breaker
  }
  if (outage.cause !== before.outage?.cause)
    await openCases(tx, [outageCase(provider, outage, settings.rails.get(rail).currency, lastAnswer)], now)
  const data: OutageJob = { kind: 'probe', rail, name, downSince: outage.since, waitedMs: probeFirstMs }
  await jobs.enqueue(tx, outageQueue, [{ data, delayMs: probeFirstMs }])
  return breaker
}

function outageCase(
  { rail, name }: ProviderId,
  { cause, amountFrom }: BreakerOutage,
  currency: Currency,
  last?: RailAnswer,
): NewCase {
  const evidence = { provider: name, rail, cause, last_answer: last }
  if (cause !== 'float_low') {
    const summary = `${name} is down on ${rail}. ${summaries[cause]} Its transfers wait, nothing more is settled for it, and they go on by themselves once it is back.`
    return { kind: 'rail_down', subject: name, summary, evidence }
  }
  const amount = money(BigInt(amountFrom ?? 0), currency)
  const summary = `Our balance at ${name} did not cover a payout of ${formatMoney(amount)} on ${rail}. Those that it cannot cover wait, and smaller ones go on. Have the partner top it up, or cancel them.`
  return {
    kind: 'float_low',
    subject: `${name} ${rail}`,
    summary,
    evidence: { ...evidence, amount: moneyJson(amount) },
  }
}

/** Asks about a key that no transfer has. No recipient, amount or sender can be the cause if that fails. */
export const askAboutUnusedKey = (provider: Provider): Promise<RailAnswer> =>
  provider
    .call((options) => provider.adapter.status(payoutKey(randomId('tr'), 1), options))
    .then(checked, () => unknown)
