import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, sep } from 'node:path'
import { dayMs, minuteOf, shifted } from '../platform/calendar.ts'
import { download } from '../platform/download.ts'
import type { Task } from '../platform/jobs.ts'
import { acknowledgedSince, liftCases, type NewCase, openCases, openSubjects } from '../records/cases.ts'
import { changeList, listsInForce } from '../records/sanctions-lists.ts'
import type { CommitServices } from '../saga/commit.ts'
import { freshnessOf, missingLists } from '../saga/lists.ts'
import type { ListSource, ListUrls } from '../saga/settings.ts'
import { formatOf } from '../screening/lists/list-file.ts'
import { type OfacList, ofacFiles } from '../screening/ofac/files.ts'
import { fileBytesMax, readCheckedList } from '../screening/read-list.ts'
import { holdersAreDue, screenHolders } from './holder-reviews.ts'
import { rescreenTransfers, transfersAreDue } from './list-changes.ts'
import { recipientsAreDue, screenRecipients } from './recipient-reviews.ts'
import { importList } from './sanctions-lists.ts'
import type { Services } from './services.ts'

type UpkeepServices = CommitServices & Pick<Services, 'closing' | 'lists' | 'log' | 'pool'>
type Trouble = NewCase & { subject: string }

const listWatchTask = 'sanctions-watch'
const rescreenTask = 'sanctions-rescreen'

/**
 * Runs the tasks that follow a list's change now, so that a change made in this process does not wait for their
 * schedule.
 */
export function followListChange({ jobs }: Pick<Services, 'jobs'>): void {
  jobs.runNow(rescreenTask)
  jobs.runNow(listWatchTask)
}

/** Screens the recipients that this process has just saved. */
export const screenSavedNow = ({ jobs }: Pick<Services, 'jobs'>): void => void jobs.runNow(listWatchTask)

const downloadTimeoutMs = 120_000
const pagesInRunMax = 20
const remindAfterMs = dayMs

export function listTasks(services: UpkeepServices): Task[] {
  const { listUrls, listsEveryMs } = services.settings
  const watch: Task = {
    name: listWatchTask,
    everyMs: 60_000,
    expireSeconds: 120,
    followsClock: true,
    async hasWork() {
      const { opened, lifted } = await casesToChange(services)
      return opened.length + lifted.length > 0 || (await holdersAreDue(services)) || recipientsAreDue(services)
    },
    async run() {
      await reportLists(services)
      let hasMore = true
      for (let pages = 0; hasMore && pages < pagesInRunMax; pages++)
        hasMore = (await screenHolders(services)) || (await screenRecipients(services))
      if (hasMore) services.jobs.runNow(listWatchTask)
    },
  }
  // An import from the command line notifies no gateway, so this task looks for one every few seconds.
  const rescreen: Task = {
    name: rescreenTask,
    everyMs: 5_000,
    expireSeconds: 120,
    followsClock: true,
    hasWork: () => transfersAreDue(services),
    run: () => rescreenTransfers(services),
  }
  const fetches = Object.entries(listUrls).map(
    ([list, urls]): Task => ({
      name: `sanctions-fetch-${list}`,
      everyMs: listsEveryMs,
      expireSeconds: 300,
      run: () => fetchList(services, list, urls),
    }),
  )
  return [watch, rescreen, ...fetches]
}

/** Downloads a list's files into `dir`, and gives the path to read. */
async function save(list: string, source: ListSource, dir: string, signal: AbortSignal): Promise<string> {
  const { url, sdn, headers, ...parts } = source
  const urls: Record<string, string | undefined> = { primary: url ?? sdn, ...parts }
  const files = url ? { primary: 'download' } : ofacFiles[list as OfacList]
  const bytesMax = url ? fileBytesMax.xml : fileBytesMax.csv
  for (const [part, file] of Object.entries(files)) {
    const url = urls[part]
    if (url) await writeFile(join(dir, file), download({ url, headers, name: 'The publisher', bytesMax }, signal))
  }
  return join(dir, files.primary)
}

/** A download is held to the same checks as an import. Whatever goes wrong, the list in force stays, and goes on ageing. */
export async function fetchList(services: UpkeepServices, list: string, urls: ListUrls[string]): Promise<void> {
  const { db, lists, log, now, closing, pool } = services
  const dir = await mkdtemp(join(tmpdir(), 'causeway-list-'))
  const withoutDir = (text: string): string => text.replaceAll(dir + sep, '')
  try {
    const signal = AbortSignal.any([closing, AbortSignal.timeout(downloadTimeoutMs)])
    const path = await save(list, typeof urls === 'string' ? { url: urls } : urls, dir, signal)
    const { format, ...read } = await pool.run(readCheckedList, [path])
    if (format !== formatOf(list)) {
      throw new Error(`The download is not the list ${list}. Check its URL, or give the list another name.`)
    }
    const contents = { ...read, warnings: read.warnings.map(withoutDir) }
    const request = { list, contents, actor: { keyId: null, name: 'causeway' } }
    const { version, unchanged, warnings } = await importList(db, request, now(), lists)
    if (!unchanged) log.info({ list, version, warnings: warnings.length }, 'a new sanctions list is in force')
  } catch (error) {
    if (closing.aborted) return
    // The message is cut short, because a failed query quotes its parameters, which here are the whole list.
    const failure = withoutDir((error as Error).message).slice(0, 500)
    log.warn({ list, failure }, 'a sanctions list could not be fetched')
    const inForce = (await listsInForce(db)).find((each) => each.list === list)
    if (inForce) await changeList(db, inForce.version, { failure })
    else await openCases(db, [missingCase(list, failure)], now())
  } finally {
    await rm(dir, { recursive: true, force: true })
  }
  followListChange(services)
}

const missingCase = (list: string, failure: string): Trouble => ({
  kind: 'sanctions_list',
  subject: `${list} missing`,
  summary: `The list ${list} has never been loaded, so every transfer goes to review. Mend its URL, or import it.`,
  evidence: { list, last_fetch: failure },
})

async function troubles({
  db,
  lists,
  now,
  settings,
}: UpkeepServices): Promise<{ found: Trouble[]; missing: string[] }> {
  const current = await lists.current(db)
  const summaries = current?.summaries ?? []
  const found = summaries.flatMap((summary): Trouble[] => {
    const { list, version, checkedAt, failure } = summary
    const freshness = freshnessOf(summary, settings, now())
    if (freshness === 'fresh') return []
    const staleAt = minuteOf(shifted(checkedAt, settings.listAgeMaxMs))
    const effect =
      freshness === 'stale' ? 'Every transfer goes to review.' : `From ${staleAt} every transfer will go to review.`
    return [
      {
        kind: 'sanctions_list',
        subject: `${list} ${freshness}`,
        summary: `The list ${list} has not been refreshed. ${effect} Import it, or mend its URL.`,
        evidence: { list, version, checked_at: checkedAt.toISOString(), last_fetch: failure },
      },
    ]
  })
  if (current && !current.examine) {
    found.push({
      kind: 'sanctions_list',
      subject: 'unusable',
      summary:
        'The stored lists are too large to load, or damaged, so every transfer goes to review. Replace or withdraw one.',
      evidence: { names: Object.fromEntries(summaries.map(({ list, nameCount }) => [list, nameCount])) },
    })
  }
  return { found, missing: missingLists(summaries, settings).map((list) => `${list} missing`) }
}

/** The case of a missing list is opened by its fetch, which knows why it failed. */
async function casesToChange(services: UpkeepServices): Promise<{ opened: Trouble[]; lifted: string[] }> {
  const { db, now } = services
  const { found, missing } = await troubles(services)
  const open = await openSubjects(db, 'sanctions_list')
  const unopened = found.filter(({ subject }) => !open.includes(subject))
  const since = new Date(now().getTime() - remindAfterMs)
  const known = unopened.length > 0 ? await acknowledgedSince(db, 'sanctions_list', since) : []
  return {
    opened: unopened.filter(({ subject }) => !known.includes(subject)),
    lifted: open.filter((subject) => !missing.includes(subject) && !found.some((each) => each.subject === subject)),
  }
}

async function reportLists(services: UpkeepServices): Promise<void> {
  const { db, now } = services
  const { opened, lifted } = await casesToChange(services)
  await openCases(db, opened, now())
  await liftCases(db, ['sanctions_list'], lifted, 'The list is no longer in this state.', now())
}
