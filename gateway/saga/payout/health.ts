import type { Jobs } from '../../platform/jobs.ts'
import { openCases } from '../../records/cases.ts'
import type { OutageCause } from '../../records/providers.ts'
import { endRunOfFailures, extendRunOfFailures, markDown } from '../../records/providers.ts'
import type { Provider } from '../providers.ts'
import type { OutageJob } from '../queues.ts'
import { outageQueue } from '../queues.ts'
import type { Commit } from '../step.ts'
import { certainOutageOf, isFailure, isRateLimited } from './answers.ts'
import type { RailReply, Replies } from './ask-rail.ts'

/** This many payouts failing in a row, with no answer between them, are an outage. One payout alone never is. */
export const failuresMax = 5
const probeFirstMs = 1_000

const summaries: Record<OutageCause, string> = {
  unavailable: 'It does not answer, or says that it is unavailable.',
  unauthorized: 'It refuses our credentials or our account. Check them with the provider.',
  account_refused: 'It refuses to pay from our account. Ask it why.',
  float_low: 'Our balance there is too low. Have the partner top it up.',
}

export const isHealthy = ({ asked, answer }: RailReply): boolean =>
  asked !== 'nothing' && !isFailure(answer) && !isRateLimited(answer)

export const isUnhealthy = ({ asked, answer }: RailReply): boolean => asked !== 'nothing' && isFailure(answer)

/** Counts replies for and against their provider, and takes it down, with one case, once they show an outage. */
export async function recordHealth(
  replies: Replies,
  provider: Provider,
  jobs: Jobs,
  { tx, now }: Commit,
): Promise<void> {
  const failures = replies.filter(([, reply]) => isUnhealthy(reply))
  let cause = failures.map(([, { answer }]) => certainOutageOf(answer)).find(Boolean)
  if (!cause) {
    if (replies.some(([, reply]) => isHealthy(reply))) return endRunOfFailures(tx, provider)
    const firsts = failures.filter(([{ progress }]) => !progress.retry?.hasFailed && !progress.failedAttempts)
    if (firsts.length === 0 || (await extendRunOfFailures(tx, provider, firsts.length)) < failuresMax) return
    cause = firsts.every(([, { answer }]) => answer.kind === 'failed' && answer.code === 'float_low')
      ? 'float_low'
      : 'unavailable'
  }
  if (!(await markDown(tx, provider, cause, now))) return

  const { rail, name } = provider
  const summary = `${name} is down on ${rail}. ${summaries[cause]} Its transfers wait, nothing more is settled for it, and they go on by themselves once it is back.`
  const evidence = { provider: name, rail, cause, last_answer: failures.at(-1)?.[1].answer }
  await openCases(tx, [{ kind: 'rail_down', subject: name, summary, evidence }], now)
  const data: OutageJob = { kind: 'probe', rail, name, downSince: now.getTime(), waitedMs: probeFirstMs }
  await jobs.enqueue(tx, outageQueue, [{ data, delayMs: probeFirstMs }])
}
