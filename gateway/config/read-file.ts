import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { summarize } from '../log.ts'

const namesTried = ['causeway.config.js', 'causeway.config.mjs']

/** The default export of `file`, or of the configuration in the working directory. It is not checked yet. */
export async function readConfigFile(file?: string): Promise<object> {
  const found = (file ? [file] : namesTried).find((name) => existsSync(name))
  if (!found) {
    const wanted = resolve(file ?? 'causeway.config.js')
    throw new Error(`There is no ${wanted}. Write one as docs/production.md shows, or give --config FILE.`)
  }
  const exported = await import(pathToFileURL(resolve(found)).href).catch((error: unknown) => {
    throw new Error(`${found} could not be loaded. ${whyNot(found, error)}`)
  })
  // A loader that compiles the file to CommonJS wraps its exports once more.
  const config: unknown = exported.default?.__esModule ? exported.default.default : exported.default
  if (typeof config === 'object' && config !== null && !Array.isArray(config)) return config
  throw new Error(`${found} must export its settings: \`export default { chain, partners, corridors }\`.`)
}

/** A syntax error quotes the source, which may hold a provider's credentials. */
function whyNot(file: string, error: unknown): string {
  const { type, message } = summarize(error)
  // Run from a checkout, the file goes through tsx, which has a name of its own for a syntax error.
  if (type !== 'SyntaxError' && type !== 'TransformError') return message
  return /'export'|outside a module/.test(String(error))
    ? 'Its package.json says "type": "commonjs", so name it causeway.config.mjs.'
    : `It has a syntax error or a wrong import: \`node ${file}\` shows where.`
}
