import { execFile } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { blocksOf } from './support/guides.ts'
import { hasPrograms } from './support/programs.ts'
import { startTestSandbox } from './support/sandbox.ts'

const blocks = blocksOf('docs/guides/payroll.md')

test.skipIf(!hasPrograms('bash', 'curl', 'jq'))('the payroll guide’s commands print what it says', async () => {
  const sandbox = await startTestSandbox()
  onTestFinished(sandbox.stop)
  const cwd = mkdtempSync(join(tmpdir(), 'causeway-payroll-'))
  onTestFinished(() => rmSync(cwd, { recursive: true }))
  const env = { ...process.env, URL: sandbox.url, KEY: sandbox.keys.client, APPROVER_KEY: sandbox.keys.approver }
  const { stdout } = await promisify(execFile)('bash', ['-eo', 'pipefail', '-c', blocks('sh')], { cwd, env })
  expect(stdout).toBe(blocks('text'))
  expect(readFileSync(join(cwd, 'amina.html'), 'utf8')).toContain('52,000.00 KES')
})
