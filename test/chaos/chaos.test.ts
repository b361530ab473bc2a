import pLimit from 'p-limit'
import { afterAll, beforeAll, describe, test } from 'vitest'
import { hasPostgres } from '../support/database.ts'
import { pinnedSeeds } from './pinned-seeds.ts'
import { bundleGateway } from './run/bundle.ts'
import { runSeed } from './run/run-seed.ts'

const transfers = 120
const twoAtATime = pLimit(2)

describe.skipIf(!hasPostgres)('with gateways, Postgres, the chain and the rails all failing', () => {
  let bundle
  beforeAll(async () => {
    bundle = await bundleGateway()
  })
  afterAll(() => bundle?.remove())

  test.concurrent.for(pinnedSeeds)(
    'every transfer of seed %i is paid once or refunded, whatever the operator decides',
    { timeout: 600_000 },
    async (seed, { expect, signal }) => {
      const { violations, logs, outcomes } = await twoAtATime(runSeed, { seed, transfers, bundle, signal })
      expect(violations, `The logs are in ${logs}`).toEqual([])
      expect(Object.keys(outcomes)).toEqual(expect.arrayContaining(['completed', 'compensated']))
    },
  )
})
