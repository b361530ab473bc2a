import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { defineConfig } from 'vitest/config'
import suite from './vitest.config.ts'

/** A test that starts a database or a chain is left to `npm test`. */
const startsServer = /support\/(database|postgres|chain-rig|saga|sandbox)\.ts|startAnvil|startLocalChain/

const unitTests = ['gateway', 'chain', 'ledger', 'rails']
  .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((path) => join(folder, path)))
  .filter((path) => path.endsWith('.test.ts') && !startsServer.test(readFileSync(path, 'utf8')))

export default defineConfig({
  ...suite,
  test: { ...suite.test, include: [...unitTests, 'test/docs-links.test.ts', 'test/first-transfer.test.ts'] },
})
