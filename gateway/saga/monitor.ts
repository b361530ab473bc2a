// The firm's own monitoring system judges each transfer before it is screened. It is an outside call, on its own queue.

import { minuteMs } from '../platform/calendar.ts'
import { inPages } from '../platform/groups.ts'
import { isHalted, liftCases, replaceOpenCases } from '../records/cases.ts'
import { sealedSendersAsSent } from '../records/sender-details.ts'
import { recordsBySequence } from '../records/transfers/read.ts'
import { awaitsMonitor, cohortSizeMax, dueNow, type Transfer } from '../records/transfers/transfer.ts'
import { transactWith } from './commit.ts'
import { type DriveServices, readDue } from './drive.ts'
import { backOff, commitCohort, waiting } from './progress.ts'
import type { CohortJob } from './queues.ts'
import { type Monitored, type MonitorVerdict, restartMaxMs } from './settings.ts'
import { type Commit, Halted, type Outcome, sequencesOf } from './step.ts'
import { earlyEnds } from './steps/early-end.ts'

const faults = {
  threw: 'The monitor threw an error, which is in the log.',
  timed_out: 'The monitor did not answer in time.',
  invalid_answer: 'The monitor did not give one clear or review for each transfer.',
  not_configured: 'Transfers were accepted for a monitor, and this process has none.',
}

type Fault = keyof typeof faults

const [retryFirstMs, retryMaxMs] = [1_000, minuteMs]
const caseSubject = 'monitor'

/** Asks the monitor about the due transfers of these jobs, and commits its verdicts, or a wait. */
export async function runMonitorJobs(services: DriveServices, jobs: CohortJob[]): Promise<void> {
  if (await isHalted(services.db)) throw new Halted()
  const due = (await readDue(services, jobs)).filter(({ progress }) => awaitsMonitor(progress))
  // Together, so that a job takes no longer than one deadline.
  await Promise.all([...inPages(due, cohortSizeMax)].map((cohort) => judge(services, cohort)))
}

async function judge(services: DriveServices, cohort: Transfer[]): Promise<void> {
  const answer = await ask(services, cohort)
  const verdicts = new Map(typeof answer === 'string' ? [] : cohort.map((each, at) => [each.sequence, answer[at]]))
  await commitCohort(transactWith(services), cohort, async (unchanged, commit) => {
    const ends = await earlyEnds(unchanged, commit, commit.now)
    const outcomeOf = (transfer: Transfer): Outcome => {
      const monitor = verdicts.get(transfer.sequence)
      if (monitor) return { kind: 'waiting', until: dueNow, record: { monitor, retry: undefined } }
      return waiting(backOff(transfer, commit.now, retryMaxMs, 'monitor', retryFirstMs))
    }
    const moved = await commit.apply(
      unchanged,
      unchanged.map((transfer) => ends.get(transfer) ?? outcomeOf(transfer)),
    )
    if (typeof answer === 'string') await report(answer, moved, commit)
    else await liftCases(commit.tx, ['monitor_down'], [caseSubject], 'The monitor answers again.', commit.now)
    return moved
  })
}

async function report(fault: Fault, cohort: Transfer[], { tx, now }: Commit): Promise<void> {
  const graceMs = fault === 'not_configured' ? restartMaxMs : 0
  const needsPerson = ({ progress }: Transfer): boolean =>
    awaitsMonitor(progress) && now.getTime() - (progress.retry?.since ?? 0) >= graceMs
  if (!cohort.some(needsPerson)) return
  const summary = `${faults[fault]} Transfers wait, and none is paid until it has judged them.`
  await replaceOpenCases(tx, [{ kind: 'monitor_down', subject: caseSubject, summary, evidence: { fault } }], now)
}

async function ask(services: DriveServices, cohort: Transfer[]): Promise<MonitorVerdict[] | Fault> {
  const { settings, closing, log, now } = services
  const { monitor, monitorTimeoutMs } = settings
  if (!monitor) return 'not_configured'
  const transfers = await readMonitored(services, cohort)

  const deadline = new AbortController()
  const { signal } = deadline
  const abort = (): void => deadline.abort()
  const timer = setTimeout(abort, monitorTimeoutMs)
  closing.addEventListener('abort', abort)
  const aborted = new Promise((resolve) => signal.addEventListener('abort', resolve))
  try {
    closing.throwIfAborted()
    const answer = await Promise.race([aborted, monitor(transfers, { signal, settings, now: now() })])
    signal.throwIfAborted()
    return verdictsIn(answer, cohort.length) ?? 'invalid_answer'
  } catch (error) {
    // A shutdown is no fault of the monitor's, so the job is left to be run again.
    closing.throwIfAborted()
    if (signal.aborted) return 'timed_out'
    log.error({ error }, 'the monitor threw an error')
    return 'threw'
  } finally {
    clearTimeout(timer)
    closing.removeEventListener('abort', abort)
  }
}

function verdictsIn(answer: unknown, count: number): MonitorVerdict[] | undefined {
  if (!Array.isArray(answer) || answer.length !== count) return undefined
  // The copy has no holes, which `every` would skip.
  const verdicts: unknown[] = Array.from(answer)
  return verdicts.every((each) => each === 'clear' || each === 'review') ? verdicts : undefined
}

/** In the cohort's order, which is that of their sequences. */
async function readMonitored({ db }: DriveServices, cohort: Transfer[]): Promise<Monitored[]> {
  const senderOf = await sealedSendersAsSent(db, cohort)
  const records = await recordsBySequence(db, sequencesOf(cohort))
  return records.map((transfer) => ({ transfer, sender: senderOf(transfer) }))
}
