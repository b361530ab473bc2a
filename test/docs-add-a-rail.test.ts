import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { acmeRail } from '../docs/examples/acme-rail.ts'
import { checkAcme } from '../docs/examples/check-acme.ts'
import { startFakeAcme } from '../docs/examples/fake-acme.ts'

const readDoc = (path) => readFileSync(new URL(`../docs/${path}`, import.meta.url), 'utf8')

async function startProvider() {
  const acme = await startFakeAcme('sandbox-key')
  onTestFinished(acme.stop)
  return acme
}

test('the example adapter passes every check against its provider', async () => {
  const { ok, checks } = await checkAcme((await startProvider()).url, 'sandbox-key')
  expect(checks.filter(({ status }) => status === 'failed')).toEqual([])
  expect(ok).toBe(true)
})

test('the example adapter takes a refused API key for no answer at all', async () => {
  const rail = acmeRail((await startProvider()).url, 'stale-key')
  expect(await rail.status('tr_1:payout')).toEqual({ kind: 'unknown', nativeCode: '401' })
})

test.each(['acme-rail.ts', 'check-acme.ts'])('the guide shows %s as it is run', (file) => {
  expect(readDoc('add-a-rail.md')).toContain(readDoc(`examples/${file}`))
})
