import DataLoader from 'dataloader'
import type { Rail, RailAnswer } from '../rail.ts'
import { readPrompt } from './callbacks.ts'
import { takeSnapshot } from './catch-up.ts'
import type { Provider, RailSnapshot } from './database.ts'
import { recallAll } from './recall.ts'
import { answerOf } from './record.ts'
import { readStatement } from './statement.ts'
import { findRecords } from './store.ts'
import { submitAll } from './submit.ts'

export type DirectRail = Rail & Required<Pick<Rail, 'recall' | 'statement'>>

const batchSizeMax = 1_000

async function statusOfAll(snapshot: RailSnapshot, keys: readonly string[]): Promise<RailAnswer[]> {
  if (snapshot.down) return keys.map(() => ({ kind: 'unknown' }))
  const records = await findRecords(snapshot.db, snapshot.id, [...keys])
  return keys.map((key) => {
    const record = records.get(key)
    return record ? answerOf(snapshot, record) : { kind: 'not_found' }
  })
}

/** A provider's records, with nothing between them and the caller. */
export function directRail(provider: Provider): DirectRail {
  /** Calls made in the same tick are answered together, by a few statements. */
  function batched<T>(
    answerAll: (snapshot: RailSnapshot, requests: readonly T[]) => Promise<(RailAnswer | Error)[]>,
  ): (request: T) => Promise<RailAnswer> {
    const loader = new DataLoader<T, RailAnswer>(
      async (requests) => answerAll(await takeSnapshot(provider), requests),
      {
        cache: false,
        maxBatchSize: batchSizeMax,
      },
    )
    return (request) => loader.load(request)
  }

  return {
    name: `simulated-${provider.id}`,
    simulated: true,
    concurrencyMax: batchSizeMax,
    submit: batched(submitAll),
    status: batched(statusOfAll),
    recall: batched(recallAll),
    statement: async (cursor) => readStatement(await takeSnapshot(provider), cursor),
    callback: readPrompt,
  }
}
