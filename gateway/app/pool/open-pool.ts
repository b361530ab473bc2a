import { extname } from 'node:path'
import { createPool, type Pool } from '../../platform/pool.ts'

export const openPool = (closing?: AbortSignal): Pool =>
  createPool({
    entry: new URL(`process${extname(import.meta.url)}`, import.meta.url),
    // The limiter lets a caller have one payroll read for the API and one for the console. That leaves one for others.
    processesMax: 3,
    heapMegabytesMax: 512,
    taskMsMax: 30_000,
    closing,
  })
