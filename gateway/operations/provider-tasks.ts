import type { Task } from '../platform/jobs.ts'
import { waitingForFile } from '../records/payouts.ts'
import { deleteExpiredValues } from '../records/provider-store.ts'
import type { DriveServices } from '../saga/drive.ts'
import { askAboutAbandoned, pollProvider } from '../saga/notifications.ts'
import { probeAll } from '../saga/outages.ts'
import { type Provider, ProviderSilent } from '../saga/providers.ts'
import { readStatement } from '../saga/read-statements.ts'
import { sendFiles } from '../saga/send-files.ts'

const pollEveryMsDefault = 10_000
const fileLookEveryMs = 5_000
/** Longer than any call, and a dead process's task is freed sooner by its heartbeat. */
const expireSeconds = 30 * 60

/** What is done with providers on a schedule. Each has tasks of its own, so a slow one holds up no other. */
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
  // A provider that does not answer is no error here. Its circuit breaker learns of that from its payouts.
  const unlessSilent = (work: Promise<void>): Promise<void> =>
    work.catch((error) => (error instanceof ProviderSilent ? undefined : Promise.reject(error)))

  return [
    ...providers.all
      .filter(({ adapter }) => adapter.poll)
      .map((provider) =>
        task(taskName('poll', provider), provider.adapter.pollEveryMs ?? pollEveryMsDefault, () =>
          unlessSilent(pollProvider(services, provider)),
        ),
      ),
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
    ...providers.all
      .filter(({ adapter }) => adapter.statement)
      .map((provider) =>
        task(taskName('statement', provider), settings.statementEveryMs, () =>
          unlessSilent(readStatement(services, provider)),
        ),
      ),
  ]
}
