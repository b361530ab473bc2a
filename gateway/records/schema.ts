import { pgSchema } from 'drizzle-orm/pg-core'

/** Each subject's tables are declared beside its SQL. */
export const gateway = pgSchema('gateway')
