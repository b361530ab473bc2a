// Compiles the source to dist/, and copies what it reads at run time: migrations, styles and scripts.
// Each entry in package.json's `exports` gets one file of types.
import { execFileSync } from 'node:child_process'
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, isAbsolute, join } from 'node:path'
import { build } from 'rolldown'
import { dts } from 'rolldown-plugin-dts'

rmSync('dist', { recursive: true, force: true })
execFileSync('tsc', { stdio: 'inherit' })
for (const folder of ['gateway', 'chain', 'ledger', 'rails']) {
  const paths = readdirSync(folder, { recursive: true }).map((path) => join(folder, path))
  for (const path of paths.filter((each) => ['migrations', 'assets'].includes(basename(each)))) {
    // Scalar's bundle is a link into node_modules. Without a filter, some versions of Node ignore `dereference`.
    cpSync(path, join('dist', path), { recursive: true, dereference: true, filter: () => true })
  }
}
chmodSync('dist/gateway/app/cli/main.js', 0o755)

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'))
const typeFiles = Object.values(exports).flatMap((entry) => entry.types ?? [])
const bundles = await Promise.all(typeFiles.map(bundleTypes))
for (const path of readdirSync('dist', { recursive: true })) {
  if (path.endsWith('.d.ts')) rmSync(join('dist', path))
}
for (const [index, path] of typeFiles.entries()) writeFileSync(path, bundles[index])

/**
 * Only the declarations that the entry's exports reach. As tsc emits them, they import those of Drizzle, PGlite and
 * pg-boss, which do not compile without `skipLibCheck`.
 */
async function bundleTypes(input) {
  const { output } = await build({
    input,
    external: (id) => !id.startsWith('.') && !isAbsolute(id),
    treeshake: { moduleSideEffects: false },
    // tsc has written the declarations already. Naming a generator keeps the plugin from starting it again.
    plugins: [dts({ dtsOnly: true, generator: 'oxc', tsconfig: false })],
    write: false,
  })
  if (output.length !== 1) throw new Error(`The types of ${input} came out as ${output.length} files, not one.`)
  return output[0].code
}
