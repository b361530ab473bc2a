import { defineConfig } from 'vitest/config'
import { BaseSequencer } from 'vitest/node'
import suite from '../../../vitest.config.ts'
import { warmPool } from './warm-pool.ts'

/** The cheapest first, because a mutant's run ends at its first failure. */
const tests = [
  'ledger/money.test.ts',
  'gateway/pricing/price.test.ts',
  'gateway/saga/transition.test.ts',
  'gateway/saga/payout/attempt.test.ts',
  'gateway/saga/payout/decide.test.ts',
  'gateway/saga/payout/breaker.test.ts',
  'gateway/saga/queues.test.ts',
  'gateway/saga/payout/calls.test.ts',
  'ledger/schema.test.ts',
  'ledger/ledger.test.ts',
  'gateway/saga/steps.test.ts',
  'gateway/saga/drive.test.ts',
  'gateway/saga/read-statements.test.ts',
  'gateway/saga/settlement/send.test.ts',
]

const rank = ({ moduleId }) => tests.findIndex((test) => moduleId.endsWith(test))

class CheapestFirst extends BaseSequencer {
  sort = async (files) => files.toSorted((a, b) => rank(a) - rank(b))
}

export default defineConfig({
  plugins: [warmPool],
  test: {
    ...suite.test,
    include: tests,
    globalSetup: ['test/mutants/stryker/global-setup.ts'],
    setupFiles: ['test/mutants/stryker/forget-last-mutant.ts'],
    sequence: { sequencer: CheapestFirst },
    reporters: [{}],
  },
})
