import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { problemCodes } from '../gateway/platform/problem.ts'
import { statuses } from '../gateway/records/transfers/transfer.ts'
import { hasPrograms } from './support/programs.ts'
import { startTestSandbox } from './support/sandbox.ts'

const page = readFileSync('docs/getting-started/api.md', 'utf8')

test.skipIf(!hasPrograms('bash', 'curl'))('the first transfer in the docs works when pasted', async () => {
  const sandbox = await startTestSandbox()
  onTestFinished(sandbox.stop)
  const env = { ...process.env, URL: sandbox.url, KEY: sandbox.keys.client }
  const { stdout } = await promisify(execFile)('bash', ['-ec', /```sh\n(.*?)```/s.exec(page)[1]], { env })
  expect(JSON.parse(stdout.split('\n').at(-1))).toMatchObject({ status: 'completed', receive: { amount: '50000.00' } })
})

test('the docs name every status and every refusal', () => {
  const names = [...statuses, ...problemCodes.filter((code) => code !== 'internal_error')]
  expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([])
})
