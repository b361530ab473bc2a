import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { checkAcme } from '../docs/examples/check-acme.ts'
import { startFakeAcme } from '../docs/examples/fake-acme.ts'

const readDoc = (path) => readFileSync(new URL(`../docs/${path}`, import.meta.url), 'utf8')

async function startProvider() {
  const acme = await startFakeAcme('sandbox-key')
  onTestFinished(acme.stop)
  return acme
}

test('the example adapter passes every check of what it has, and the guide lists them all', async () => {
  const { ok, checks } = await checkAcme((await startProvider()).url, 'sandbox-key')
  expect(checks.filter(({ status }) => status !== 'passed').map(({ detail }) => detail)).toEqual(
    ['submitMany', 'poll', 'balance', 'lookUpName'].map((method) => `The adapter has no ${method}.`),
  )
  expect(ok).toBe(true)
  const guide = readDoc('guides/add-a-rail.md').toLowerCase()
  expect(checks.filter(({ name }) => !guide.includes(`| ${name} `))).toEqual([])
})

test.each(['acme-rail.ts', 'check-acme.ts'])('the guide shows %s as it is run', (file) => {
  expect(readDoc('guides/add-a-rail.md')).toContain(readDoc(`examples/${file}`))
})
