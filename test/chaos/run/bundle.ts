import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { extname, join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { build } from 'esbuild'

const root = fileURLToPath(new URL('../../../', import.meta.url))

/** A module finds its migrations and assets beside its source, wherever the bundle is. */
const keepLocations = {
  name: 'keep-locations',
  setup({ onLoad }) {
    onLoad({ filter: /\.tsx?$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replaceAll('import.meta.url', JSON.stringify(pathToFileURL(path).href)),
      loader: extname(path).slice(1),
    }))
  },
}

/** Compiles `causeway` and its chaos configuration once, which takes seconds off every restart of a gateway. */
export async function bundleGateway() {
  // Inside node_modules, so that what stays external can be found.
  const cache = join(root, 'node_modules', '.cache')
  mkdirSync(cache, { recursive: true })
  const outdir = mkdtempSync(join(cache, 'chaos-'))
  const remove = () => rmSync(outdir, { recursive: true, force: true })
  await build({
    absWorkingDir: root,
    entryPoints: { main: 'gateway/app/cli/main.ts', config: 'test/chaos/run/gateway-config.ts' },
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    // The pool finds a task by its function's name.
    keepNames: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    external: ['@electric-sql/*', 'fs-native-extensions'],
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url)" },
    plugins: [keepLocations],
    logLevel: 'error',
  }).catch((error) => {
    remove()
    throw error
  })
  return { main: join(outdir, 'main.mjs'), config: join(outdir, 'config.mjs'), remove }
}
