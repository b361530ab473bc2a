import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { Problem } from '../platform/problem.ts'
import { columnsMax, figure, filledLinesMax, type Table, unreadable } from './table.ts'

const limits = {
  unpackedBytesMax: 64 * 1024 * 1024,
  cellsMax: 4_000_000,
  /** Excel's own limit. */
  cellLengthMax: 32_767,
  tablesBytesMax: 96 * 1024 * 1024,
  columnsMax,
  filledLinesMax,
}
const heapMegabytesMax = 256
const readMsMax = 30_000

type Answer = { tables: Table[] } | { refused: keyof typeof refusals }

const tooLarge = (cause: string): Problem =>
  new Problem('body_too_large', `${cause} Copy the payments to a new workbook, or save them as CSV.`)

const refusals = {
  unpacked: () => tooLarge(`The workbook unpacks to more than ${limits.unpackedBytesMax / 1024 ** 2} MiB.`),
  cells: () => tooLarge(`The workbook’s sheets span more than ${figure(limits.cellsMax)} cells.`),
  cell: () => tooLarge(`A cell has more than ${figure(limits.cellLengthMax)} characters.`),
  exhausted: () => tooLarge('The workbook takes too much time or memory to read.'),
  damaged: () => unreadable('The file is an archive, but not a whole .xlsx workbook.'),
}

export const isWorkbook = (bytes: Buffer): boolean => bytes.toString('latin1', 0, 4) === 'PK\x03\x04'

/** The visible sheets. The reader never pauses, so it runs on a thread of its own. */
export async function readWorkbook(bytes: Buffer): Promise<Table[]> {
  const worker = new Worker(new URL('./assets/read-workbook.js', import.meta.url), {
    workerData: { bytes, ...limits },
    resourceLimits: { maxOldGenerationSizeMb: heapMegabytesMax },
    execArgv: [],
  })
  try {
    const [answer] = (await once(worker, 'message', { signal: AbortSignal.timeout(readMsMax) })) as [Answer]
    if ('refused' in answer) throw refusals[answer.refused]()
    return answer.tables
  } catch (error) {
    const { code } = error as { code?: string }
    throw code === 'ERR_WORKER_OUT_OF_MEMORY' || code === 'ABORT_ERR' ? refusals.exhausted() : error
  } finally {
    await worker.terminate()
  }
}
