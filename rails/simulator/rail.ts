import DataLoader from 'dataloader'
import type { CallOptions, Rail, RailAnswer } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import { catchUp } from './catch-up.ts'
import type { Database, RailSnapshot } from './database.ts'
import { type Faults, inFlakyOutage } from './faults.ts'
import { recallAll } from './recall.ts'
import { answerOf } from './record.ts'
import { readStatement } from './statement.ts'
import { findRecords } from './store.ts'
import { submitAll } from './submit.ts'

const batchSizeMax = 1_000

async function statusOfAll({ db, rules, down }: RailSnapshot, keys: readonly string[]): Promise<RailAnswer[]> {
  if (down) return keys.map(() => ({ kind: 'unknown' }))
  const records = await findRecords(db, rules.name, [...keys])
  return keys.map((key) => {
    const record = records.get(key)
    return record ? answerOf(rules, record) : { kind: 'not_found' }
  })
}

function callbackKeys(body: unknown): string[] {
  const key = typeof body === 'object' && body !== null && 'key' in body ? body.key : undefined
  return typeof key === 'string' ? [key] : []
}

export function simulateRail(db: Database, rules: RailRules, faults: Faults, now: () => Date): Rail {
  async function present(): Promise<RailSnapshot> {
    const nowMs = now().getTime()
    const { down } = await catchUp(db, rules.name, nowMs)
    return { db, rules, faults, nowMs, down: down || inFlakyOutage(faults, rules.name, nowMs) }
  }

  /** Calls made in the same tick are answered together, by a few statements. */
  function batched<T>(
    answerAll: (snapshot: RailSnapshot, requests: readonly T[]) => Promise<(RailAnswer | Error)[]>,
  ): (request: T, options?: CallOptions) => Promise<RailAnswer> {
    const loader = new DataLoader<T, RailAnswer>(async (requests) => answerAll(await present(), requests), {
      cache: false,
      maxBatchSize: batchSizeMax,
    })
    return (request, options) =>
      options?.signal?.aborted ? Promise.reject(options.signal.reason) : loader.load(request)
  }

  return {
    name: `simulated-${rules.name}`,
    simulated: true,
    concurrencyMax: batchSizeMax,
    submit: batched(submitAll),
    status: batched(statusOfAll),
    recall: batched(recallAll),
    statement: async (cursor, options) => readStatement(await present(), cursor, options?.only),
    callbackKeys,
  }
}
