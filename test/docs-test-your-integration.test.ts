import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'

const readDoc = (path) => readFileSync(new URL(`../docs/${path}`, import.meta.url), 'utf8')

describe('the guide’s own tests', async () => {
  await import('../docs/examples/payouts.spec.ts')
})

test.each([
  ['getting-started/test-your-integration.md', 'payouts.spec.ts'],
  ['guides/webhooks.md', 'receive-webhooks.ts'],
])('%s shows %s as it is run', (guide, file) => {
  expect(readDoc(guide)).toContain(readDoc(`examples/${file}`))
})
