import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { problemCodes } from '../gateway/platform/problem.ts'
import { statuses } from '../gateway/records/transfers/transfer.ts'
import { hasPrograms } from './support/programs.ts'
import { startTestSandbox } from './support/sandbox.ts'

const page = readFileSync('docs/getting-started/api.md', 'utf8')

test.skipIf(!hasPrograms('bash', 'curl'))('the first transfer and batch in the docs work when pasted', async () => {
  const sandbox = await startTestSandbox()
  onTestFinished(sandbox.stop)
  const env = { ...process.env, URL: sandbox.url, KEY: sandbox.keys.client }
  const script = [...page.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block).join('echo\n')
  const { stdout } = await promisify(execFile)('bash', ['-ec', script], { env })
  const [transfer, dryRun, batch] = stdout.match(/^\{.*/gm).map((line) => JSON.parse(line))
  expect(transfer).toMatchObject({ status: 'completed', receive: { amount: '50000.00' } })
  expect(dryRun).toMatchObject({ ok: true, total_send: { amount: '65.00' } })
  expect(batch).toMatchObject({ size: 2, counts: { completed: 2 } })
})

test('the docs name every status and every refusal', () => {
  const names = [...statuses, ...problemCodes.filter((code) => code !== 'internal_error')]
  expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([])
})
