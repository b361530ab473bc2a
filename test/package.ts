// Installs the package outside the checkout, as users do, and has `causeway dev` send its transfer.
// It needs the npm registry, so it is not part of `npm test`.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { startProcess } from './support/process.ts'

const scratch = mkdtempSync(join(tmpdir(), 'causeway-package-'))
const npm = (cwd, ...args) => execFileSync('npm', [...args, '--loglevel=error'], { cwd, encoding: 'utf8' }).trim()

const sources = {
  tarball: () => join(scratch, npm('.', 'pack', '--pack-destination', scratch).split('\n').at(-1)),
  git: () => `git+${pathToFileURL('.')}`,
}

try {
  for (const [name, source] of Object.entries(sources)) {
    const cwd = join(scratch, name)
    mkdirSync(cwd)
    writeFileSync(join(cwd, 'package.json'), '{"private":true}')
    npm(cwd, 'install', '--prefer-offline', source())

    const dev = startProcess(join(cwd, 'node_modules/.bin/causeway'), ['dev', '--port', '0'], { cwd })
    try {
      await dev.printed(/Serving until/)
      assert.match(dev.output.stdout, /148789.00 KES.*is completed/s)
      const [, url] = /API +(\S+)/.exec(dev.output.stdout)
      for (const path of ['/docs', '/console', '/openapi.json']) assert.ok((await fetch(url + path)).status < 404, path)
    } finally {
      assert.equal((await dev.signal('SIGINT')).code, 0)
    }
    const program =
      "const kit = await import('causeway-gateway'); console.log(typeof kit.startSandbox, typeof kit.createClient)"
    assert.equal(
      execFileSync(process.execPath, ['--input-type=module', '-e', program], { cwd, encoding: 'utf8' }),
      'function function\n',
    )
    console.log(`Installed from ${name}, it sent its transfer.`)
  }
} finally {
  rmSync(scratch, { recursive: true })
}
