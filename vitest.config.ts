import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vitest/config'
import { BaseSequencer } from 'vitest/node'

/** These spend most of their time waiting, so they start first and the rest fill the cores meanwhile. */
const slowFiles = /test\/(dev|production)\.test|end-frozen-sessions/

class SlowFirst extends BaseSequencer {
  override async sort(files) {
    return (await super.sort(files)).sort(
      (a, b) => Number(slowFiles.test(b.moduleId)) - Number(slowFiles.test(a.moduleId)),
    )
  }
}

export default defineConfig({
  // An alias matches by prefix, so the longer comes first.
  resolve: {
    alias: {
      'causeway-gateway/providers': fileURLToPath(new URL('rails/providers/index.ts', import.meta.url)),
      'causeway-gateway': fileURLToPath(new URL('gateway/index.ts', import.meta.url)),
    },
  },
  test: {
    include: ['{gateway,chain,ledger,rails,test}/**/*.test.ts'],
    globalSetup: ['test/support/global-setup.ts'],
    // Most of a test's time is spent waiting on Postgres and Anvil, so more workers than cores pays.
    maxWorkers: 3,
    sequence: { sequencer: SlowFirst },
    // Loading the gateway takes seconds, so files share it. No test may leave a mock or a server behind.
    isolate: false,
    restoreMocks: true,
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { requireAssertions: true, poll: { timeout: 45_000, interval: 50 } },
  },
})
