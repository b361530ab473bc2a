import type { Task } from '../platform/jobs.ts'
import { recentReading } from '../platform/recent-reading.ts'
import { waitingForFile } from '../records/payouts.ts'
import { deleteExpiredValues } from '../records/provider-store.ts'
import { railsUsed } from '../records/transfers/rails-used.ts'
import type { DriveServices } from '../saga/drive.ts'
import { askAboutAbandoned, pollProvider } from '../saga/notifications.ts'
import { probeAll } from '../saga/outages.ts'
import { type Provider, ProviderSilent } from '../saga/providers.ts'
import { readStatement } from '../saga/read-statements.ts'
import { sendFiles } from '../saga/send-files.ts'

const pollEveryMsDefault = 10_000
const fileLookEveryMs = 5_000
const simulatedPollStaleMs = 1_000
/** More providers than this take turns, so that twenty countries cost no more reading than four. */
const statementsPerRound = 4
/** Longer than any call, and a dead process's task is freed sooner by its heartbeat. */
const expireSeconds = 30 * 60

/** A provider that does not answer is no error here. Its circuit breaker learns of that from its payouts. */
const unlessSilent = (work: Promise<void>): Promise<void> =>
  work.catch((error) => (error instanceof ProviderSilent ? undefined : Promise.reject(error)))

/** Reads the statements whose turn it is. A rail that has had no transfer has nothing to return. */
function statementReader(services: DriveServices): Task['run'] {
  const { db, providers, settings, now } = services
  const readAtMs = new Map<Provider, number>()
  return async () => {
    const used = (await railsUsed(db)).map(({ rail }) => rail)
    const wanted = providers.all.filter(({ rail, adapter }) => adapter.statement && used.includes(rail))
    const ageMs = (provider: Provider): number => now().getTime() - (readAtMs.get(provider) ?? 0)
    const turnMs = Math.ceil(wanted.length / statementsPerRound) * settings.statementEveryMs
    // After a start, or a jump of the sandbox's clock, all are overdue.
    const due = wanted
      .toSorted((a, b) => ageMs(b) - ageMs(a))
      .filter((provider, place) => place < statementsPerRound || ageMs(provider) > 2 * turnMs)
    for (const provider of due) readAtMs.set(provider, now().getTime())
    const readings = due.map((provider) => unlessSilent(readStatement(services, provider)))
    await Promise.allSettled(readings)
    await Promise.all(readings)
  }
}

/** What is done with providers on a schedule. Each has its own tasks for polls and files, so a slow one holds up no other. */
export function providerTasks(services: DriveServices): Task[] {
  const { db, providers, settings, now } = services
  const taskName = (kind: string, { rail, name, isCurrent }: Provider): string =>
    [kind, rail, ...(isCurrent ? [] : [name])].join('-')
  const task = (name: string, everyMs: number, run: Task['run']): Task => ({
    name,
    everyMs,
    expireSeconds,
    followsClock: true,
    run,
  })
  const used = recentReading(() => railsUsed(db), simulatedPollStaleMs, now)

  return [
    ...providers.all
      .filter(({ adapter }) => adapter.poll)
      .map((provider) => ({
        ...task(taskName('poll', provider), provider.adapter.pollEveryMs ?? pollEveryMsDefault, () =>
          unlessSilent(pollProvider(services, provider)),
        ),
        // A simulated provider has nothing to tell until it has been given a payout.
        ...(provider.adapter.simulated && {
          waitsAtStart: true as const,
          hasWork: async () => (await used.read()).some(({ rail }) => rail === provider.rail),
        }),
      })),
    ...providers.all
      .filter(({ adapter }) => adapter.submitEveryMs !== undefined)
      .map((provider) => ({
        ...task(taskName('files', provider), Math.min(provider.adapter.submitEveryMs ?? 0, fileLookEveryMs), () =>
          sendFiles(services, provider),
        ),
        hasWork: async () => (await waitingForFile(db, provider, 1)).length > 0,
      })),
    task('providers', 60_000, async () => {
      await askAboutAbandoned(services)
      await deleteExpiredValues(db, now())
    }),
    // A probe has jobs of its own. This one is for when the sandbox's clock jumps.
    { ...task('probes', 3_600_000, () => probeAll(services)), waitsAtStart: true },
    task('statements', settings.statementEveryMs, statementReader(services)),
  ]
}
