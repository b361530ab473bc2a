import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { createDatabase, engines } from './support/database.ts'
import { blocksOf } from './support/guides.ts'
import { startCauseway } from './support/process.ts'
import { hasPrograms } from './support/programs.ts'

const blocks = blocksOf('docs/guides/your-own-rail.md')

test.skipIf(!hasPrograms('bash', 'curl', 'jq'))(
  'the guide adds SPEI in twenty lines, and pays it by API and from a file',
  async () => {
    const cwd = mkdtempSync(join(tmpdir(), 'causeway-spei-'))
    writeFileSync(join(cwd, 'causeway.config.mjs'), blocks('js'))
    expect(blocks('js').trim().split('\n').length).toBeLessThanOrEqual(20)

    const database = engines.includes('postgres') ? ['--database-url', await createDatabase()] : []
    const dev = startCauseway(['dev', '--config', 'causeway.config.mjs', '--port', '0', ...database], { cwd })
    onTestFinished(() => dev.signal('SIGINT').then(() => rmSync(cwd, { recursive: true })))
    await dev.printed(/Serving until/)
    expect(dev.output.stdout).toMatch(/✓ payout +[\d.]+ MXN to 002010077777777771/)

    const printed = (label) => new RegExp(`^  ${label} +(\\S+)`, 'm').exec(dev.output.stdout)[1]
    const env = {
      ...process.env,
      URL: printed('API'),
      KEY: printed('Client key'),
      APPROVER_KEY: printed('Approver key'),
    }
    const { stdout } = await promisify(execFile)('bash', ['-eo', 'pipefail', '-c', blocks('sh')], { cwd, env })
    expect(stdout).toBe(blocks('text'))
  },
)
