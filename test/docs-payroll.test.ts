import { execFile } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { blocksOf } from './support/guides.ts'
import { hasPrograms } from './support/programs.ts'
import { startTestSandbox } from './support/sandbox.ts'

describe.skipIf(!hasPrograms('bash', 'curl', 'jq'))('the commands print what the guide says', () => {
  let sandbox, cwd
  beforeAll(async () => {
    sandbox = await startTestSandbox()
    cwd = mkdtempSync(join(tmpdir(), 'causeway-payroll-'))
  })
  afterAll(async () => {
    await sandbox?.stop()
    rmSync(cwd, { recursive: true })
  })

  async function follow(page) {
    const blocks = blocksOf(page)
    const env = { ...process.env, URL: sandbox.url, KEY: sandbox.keys.client, APPROVER_KEY: sandbox.keys.approver }
    const { stdout } = await promisify(execFile)('bash', ['-eo', 'pipefail', '-c', blocks('sh')], { cwd, env })
    expect(stdout).toBe(blocks('text'))
  }

  test('for a payroll', async () => {
    await follow('docs/guides/payroll.md')
    expect(readFileSync(join(cwd, 'amina.html'), 'utf8')).toContain('52,000.00 KES')
  })

  test('for saved recipients', () => follow('docs/guides/recipients.md'))
})
