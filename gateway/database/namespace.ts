import { pgSchema } from 'drizzle-orm/pg-core'

/** Each feature's tables are declared in the `schema.ts` of its own folder. */
export const gateway = pgSchema('gateway')
