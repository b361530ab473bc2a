import { expect, test } from 'vitest'
import { createDatabase, hasPostgres } from '../support/database.ts'
import { runOnLimitedNode } from './limited-node-run.ts'

test('behind a limited, pruned and lagging node, transfers complete and reconcile clean, with no case', async () => {
  const databaseUrl = hasPostgres ? await createDatabase() : undefined
  const run = await runOnLimitedNode({ databaseUrl, transfers: 6, safeBlocks: 3, railCount: 1 })
  expect(run.problems).toEqual([])
  expect(run.refused).toBeGreaterThanOrEqual(Math.floor(run.calls / 10))
})
