import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

/** The path of the first of `names` on PATH. Without one, its tests are skipped and say so, but CI may not skip them. */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter)
  const path = names.flatMap((name) => folders.map((folder) => join(folder, name))).find((each) => existsSync(each))
  if (path) return path
  if (process.env.CI) throw new Error(`${names[0]} is not on PATH, and CI may not skip the tests that need it.`)
  console.warn(`${names[0]} is not on PATH: the tests that need it are skipped.`)
  return undefined
}

export const hasPrograms = (...names) => names.every((name) => findProgram(name))
