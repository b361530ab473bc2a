// Biome keeps imports going down the layers, and files out of cycles. These are the rules that it cannot state.

import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { createRegistry } from '../rails/index.ts'

const sources = new Map(
  ['gateway', 'chain', 'ledger', 'rails']
    .flatMap((top) => readdirSync(top, { recursive: true }).map((path) => join(top, path)))
    .filter((path) => /(?<!\.test)\.tsx?$/.test(path))
    .map((path) => [path, readFileSync(path, 'utf8')]),
)

const imports = [...sources].flatMap(([path, text]) =>
  [...text.matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(([, target]) => [path, join(dirname(path), target)]),
)

/** Gives what is left once everything that is on no cycle has gone. An import counts between the two entries of one folder that hold its ends. */
function cyclesAmong(fileImports) {
  let edges = fileImports.map((ends) => {
    const [from, to] = ends.map((path) => path.split('/'))
    const depth = from.findIndex((name, index) => name !== to[index]) + 1
    return [from, to].map((names) => names.slice(0, depth).join('/'))
  })
  for (let before = 0; before !== edges.length; ) {
    before = edges.length
    const [importers, imported] = [0, 1].map((end) => new Set(edges.map((edge) => edge[end])))
    edges = edges.filter(([from, to]) => imported.has(from) && importers.has(to))
  }
  return [...new Set(edges.map((edge) => edge.join(' -> ')))]
}

test('no two folders import each other, directly or through others', () => {
  expect(cyclesAmong(imports)).toEqual([])
})

test('a cycle among folders is found even where no file is on one', () => {
  const planted = [
    ['top/a/1.ts', 'top/b/1.ts'],
    ['top/b/2.ts', 'top/a/2.ts'],
  ]
  expect(cyclesAmong([...imports, ...planted])).toEqual(expect.arrayContaining(['top/a -> top/b', 'top/b -> top/a']))
})

test('only app/ is given every service', () => {
  const takingAll = [...sources].filter(
    ([path, text]) => !path.startsWith('gateway/app/') && /: (Saga)?Services\b(?!\[)/.test(text),
  )
  expect(takingAll.map(([path]) => path)).toEqual([])
})

test('the gateway reaches the ledger, the chain and the rails through their index, or takes what all of them share', () => {
  const inner = imports.filter(
    ([from, to]) =>
      /^gateway\/.*\//.test(from) && !/^gateway\/|^\w+\/index\.ts$|^ledger\/money\.ts$|^rails\/formats\//.test(to),
  )
  expect(inner).toEqual([])
})

test('what all the folders share imports nothing of the project', () => {
  expect(imports.filter(([from]) => /^ledger\/money\.ts$|^rails\/formats\//.test(from))).toEqual([])
})

test('outside the rails’ definitions and the adapters, no code names a rail, a currency that only rails pay, or a field', () => {
  const { all, fields } = createRegistry()
  const words = [...all.flatMap(({ name, currency }) => [name, currency]), ...fields.map(({ name }) => name)]
  const named = new RegExp(
    `['"\`.](${words.filter((word) => !/^(EUR|GBP|USD|operator)$/.test(word)).join('|')})(?![\\w-])`,
  )
  // `define-rail.ts` knows the usual name of a number, and `money.ts` which codes of ISO 4217 are money.
  const mayName =
    /^rails\/(rules|accounts|providers|stand-ins|iso20022|define-rail)|^ledger\/money|\/reference\/(examples.ts|assets)/
  const code = (text) => text.replace(/^\s*(\/\/|\/?\*).*/gm, '')
  // A sender has a phone too, which is no rail's field.
  const apartFromSenders = (path, text) => (/[/-]details\.tsx?$/.test(path) ? text.replaceAll('phone', '') : text)
  expect(
    [...sources]
      .filter(([path, text]) => !mayName.test(path) && named.test(apartFromSenders(path, code(text))))
      .map(([path]) => path),
  ).toEqual([])
  const importers = imports.filter(([from, to]) => to === 'rails/rules/all.ts' && !from.startsWith('rails/'))
  expect(importers.map(([from]) => from)).toEqual(['gateway/index.ts'])
})
