import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { createVitest } from 'vitest/node'

const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')

/** The files that these patches change, by path, as they then read. */
function patchedSources(patches) {
  const sources = new Map()
  for (const [file, text, replacement] of patches) {
    const path = resolve(file)
    const parts = (sources.get(path) ?? readFileSync(path, 'utf8')).split(text)
    if (parts.length !== 2) throw new Error(`The patch no longer applies: ${file} must hold \`${text}\` exactly once.`)
    sources.set(path, parts.join(replacement))
  }
  return sources
}

/** The ordinary suite, able to run some of its tests on patched code. Vite loads the patches, so no file changes. */
export async function openPatchedSuite() {
  let sources = new Map()
  const patcher = { name: 'patcher', enforce: 'pre', load: (path) => sources.get(path) }
  const vitest = await createVitest('test', { watch: false, reporters: [{}], silent: true }, { plugins: [patcher] })

  /** Gives the result of each test, in order. */
  async function run(tests, patches = []) {
    const stale = [...sources.keys()]
    const next = patchedSources(patches)
    for (const path of [...stale, ...next.keys()]) vitest.invalidateFile(path)
    sources = next

    vitest.setGlobalTestNamePattern(new RegExp(tests.map(([, name]) => `${escaped(name)}$`).join('|')))
    const files = [...new Set(tests.map(([file]) => resolve(file)))]
    await vitest.runTestSpecifications(files.map((file) => vitest.getRootProject().createSpecification(file)))

    return tests.map(([file, name]) => {
      const [module] = vitest.state.getTestModules([resolve(file)])
      const [error] = module.errors()
      if (error) throw new Error(`${file} could not run: ${error.message}`)
      const test = [...module.children.allTests()].find((each) => each.name === name)
      if (!test) throw new Error(`${file} has no test named “${name}”.`)
      return test.result()
    })
  }
  return { run, close: () => vitest.close() }
}
