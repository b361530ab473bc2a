import { LRUCache } from 'lru-cache'
import type { Transfer } from '../records/transfers/transfer.ts'

/**
 * The transfers of each job that is due now, by the job's id, as the commit that made the job left them. If this process
 * then gets the job, it need not read them back. A copy that has gone stale is as harmless as any stale read, because
 * every write checks the revision.
 */
export type CohortCache = LRUCache<string, Transfer[]>

export const createCohortCache = (): CohortCache =>
  new LRUCache({ maxSize: 10_000, sizeCalculation: (cohort) => cohort.length, ttl: 10_000, ttlAutopurge: true })
