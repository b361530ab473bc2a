// Compiles the source to dist/, and copies what it reads at run time: migrations, styles and scripts.
import { execFileSync } from 'node:child_process'
import { chmodSync, cpSync, readdirSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'

rmSync('dist', { recursive: true, force: true })
execFileSync('tsc', { stdio: 'inherit' })
for (const folder of ['gateway', 'chain', 'ledger', 'rails']) {
  const paths = readdirSync(folder, { recursive: true }).map((path) => join(folder, path))
  for (const path of paths.filter((each) => ['migrations', 'assets'].includes(basename(each)))) {
    cpSync(path, join('dist', path), { recursive: true })
  }
}
chmodSync('dist/gateway/cli/main.js', 0o755)
