import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import * as schema from './schema.ts'

// Its ES module build calls `require`, which only CommonJS has.
const { generateDrizzleJson } = createRequire(import.meta.url)('drizzle-kit/api')

const snapshots = new URL('migrations/meta/', import.meta.url)

test('the schema is the one that the last migration was generated from', () => {
  const last = readdirSync(snapshots).findLast((name) => name.endsWith('_snapshot.json'))
  const { schemas, enums, sequences, tables } = JSON.parse(readFileSync(new URL(last, snapshots), 'utf8'))
  expect(generateDrizzleJson(schema)).toEqual(expect.objectContaining({ schemas, enums, sequences, tables }))
})
