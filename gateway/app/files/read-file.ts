import { extname } from 'node:path'
import type { ReadFile } from '../../operations/files/readers.ts'
import { createIsolate } from '../../platform/isolate.ts'
import { Problem } from '../../platform/problem.ts'

export const createReadFile = (closing?: AbortSignal): ReadFile =>
  createIsolate({
    entry: new URL(`process${extname(import.meta.url)}`, import.meta.url),
    // A caller's files go one by one, so the second is always there for everyone else.
    processesMax: 2,
    heapMegabytesMax: 512,
    taskMsMax: 30_000,
    exhausted: () =>
      new Problem('body_too_large', 'The file takes too much time or memory to read. Split it, or leave less in it.'),
    closing,
  })
