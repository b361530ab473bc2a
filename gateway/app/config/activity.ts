import { z } from 'zod'
import { type ActivityThresholds, defaultThresholds, namesCountedMax } from '../../screening/activity.ts'
import { between, euroCents, wholeBetween } from './fields.ts'

const thresholds = z.strictObject(
  {
    windowDays: wholeBetween(1, 90).default(defaultThresholds.windowDays),
    namesPerAccount: wholeBetween(2, namesCountedMax).default(defaultThresholds.namesPerAccount),
    nearLimitPercent: wholeBetween(0, 50).default(defaultThresholds.nearLimitPercent),
    nearLimitTransfers: wholeBetween(2, 10_000).default(defaultThresholds.nearLimitTransfers),
    nearLimitSharePercent: wholeBetween(0, 100).default(defaultThresholds.nearLimitSharePercent),
    nearLimitDays: wholeBetween(2, 90).default(defaultThresholds.nearLimitDays),
    riseFactor: between(1.1, 1_000_000).default(defaultThresholds.riseFactor),
    riseFromEur: euroCents.default(defaultThresholds.riseFromEurCents),
  },
  { error: ({ code }) => (code === 'invalid_type' ? 'Give true, false, or an object of thresholds.' : undefined) },
)

/** `true` stands for the default thresholds. A union would not say which threshold is at fault. */
export const activitySchema = z
  .preprocess(
    (given: boolean | z.input<typeof thresholds>) => (given === true ? {} : given === false ? null : given),
    thresholds.nullable(),
  )
  .transform((given): ActivityThresholds | null => {
    if (!given) return null
    const { riseFromEur, ...counts } = given
    return { ...counts, riseFromEurCents: riseFromEur }
  })
