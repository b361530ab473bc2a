import { readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Public data that is not part of the project. A test that needs it is skipped without it. */
export const hasReferenceData = Boolean(process.env.REFERENCE_DATA)

export const referencePath = (path: string): string => join(process.env.REFERENCE_DATA ?? '', path)

export const readReference = (path: string): Buffer => readFileSync(referencePath(path))
