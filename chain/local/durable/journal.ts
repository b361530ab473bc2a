import { randomUUID } from 'node:crypto'
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Step, StepOf } from './step.ts'
import { writeAtomically } from './write-atomically.ts'

/** All that one call did. It is one line of the file, so it survives whole or not at all. */
type JournalRecord = Step[]

/**
 * A snapshot holds every block but only the newest state, and older states come back only by replay. So a restart
 * begins from a snapshot at least this many entries old, which covers a gateway that had not booked the last blocks.
 */
export const entriesPerSnapshot = 128

/** The chain on disk: a file of entries, the first of which names the snapshot to start from. */
export class Journal {
  private constructor(
    private readonly dataDir: string,
    private entries: JournalRecord[],
  ) {
    this.rewrite(entries)
  }

  static create(dataDir: string): Journal {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 })
    return new Journal(dataDir, [])
  }

  static open(dataDir: string): Journal {
    // What follows the last newline was cut short by a crash, and so was never answered.
    const lines = readFileSync(journalPath(dataDir), 'utf8').split('\n').slice(0, -1)
    const entries: JournalRecord[] = lines.map((line) => JSON.parse(line))
    if (entries[0]?.[0]?.kind !== 'snapshot') throw new Error('The journal does not begin with a snapshot.')
    return new Journal(dataDir, entries)
  }

  steps<Kind extends Step['kind']>(kind?: Kind): StepOf<Kind>[] {
    return this.entries.flat().filter((step): step is StepOf<Kind> => !kind || step.kind === kind)
  }

  append(entry: JournalRecord): void {
    appendFileSync(journalPath(this.dataDir), toLine(entry), { flush: true })
    this.entries.push(entry)
  }

  needsSnapshot(): boolean {
    return this.entries.length - this.newestSnapshotIndex() > entriesPerSnapshot
  }

  /** Adds a snapshot, and forgets what came before the previous one. */
  advance(snapshot: Snapshot): void {
    const kept = this.entries.slice(this.newestSnapshotIndex())
    const previous = this.steps('snapshot').at(-1)?.blockNumber ?? 0
    // A rollback to before the previous snapshot needs states that it does not have.
    const isReplayable = kept.flat().every((step) => step.kind !== 'rollback' || step.toBlock >= previous)
    this.rewrite([...(isReplayable ? kept : this.entries), this.store(snapshot)])
  }

  /** Replaces the whole journal with this snapshot. */
  restartFrom(snapshot: Snapshot): void {
    this.rewrite([this.store(snapshot)])
  }

  readSnapshot({ file }: StepOf<'snapshot'>): Buffer {
    return readFileSync(join(this.dataDir, file))
  }

  private newestSnapshotIndex(): number {
    return this.entries.findLastIndex(([step]) => step?.kind === 'snapshot')
  }

  private store({ state, blockNumber, after }: Snapshot): JournalRecord {
    const file = `snapshot-${blockNumber}-${randomUUID().slice(0, 8)}.json.gz`
    writeAtomically(join(this.dataDir, file), state)
    const settings = new Map(this.steps('setting').map((step) => [step.name, step]))
    return [{ kind: 'snapshot', file, blockNumber }, ...settings.values(), ...this.steps('mining').slice(-1), ...after]
  }

  private rewrite(entries: JournalRecord[]): void {
    writeAtomically(journalPath(this.dataDir), entries.map(toLine).join(''))
    this.entries = entries
    const needed = this.steps('snapshot').map(({ file }) => file)
    for (const file of readdirSync(this.dataDir)) {
      if (/^snapshot-\d+-\w{8}\.json\.gz/.test(file) && !needed.includes(file)) rmSync(join(this.dataDir, file))
    }
  }
}

export interface Snapshot {
  /** The chain's state, as Anvil dumps it. */
  state: Uint8Array
  blockNumber: number
  /** The steps to replay once the state is loaded. */
  after: Step[]
}

const journalPath = (dataDir: string): string => join(dataDir, 'journal.jsonl')
const toLine = (entry: JournalRecord): string => `${JSON.stringify(entry)}\n`
