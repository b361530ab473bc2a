import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'

const filesUnder = (folder, pattern) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => pattern.test(path))
    .map((path) => join(folder, path))

const pages = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...filesUnder('docs', /\.md$/)]

const proseOf = (page) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '')

/** GitHub makes a heading's anchor by dropping its punctuation and putting a hyphen for each space. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  )

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    from: page,
    file: path ? join(dirname(page), path) : page,
    anchor,
  }))

const resolves = ({ file, anchor }) => existsSync(file) && (!anchor || anchorsOf(file).includes(anchor))

test('every relative link in the docs leads to a file, and to a heading if it names one', () => {
  const links = pages.flatMap(linksOf)
  expect(links.length).toBeGreaterThan(pages.length)
  expect(links.filter((link) => !resolves(link))).toEqual([])
})

test('every page that the source names exists', () => {
  const sources = ['gateway', 'chain', 'ledger', 'rails', 'test'].flatMap((folder) => filesUnder(folder, /\.tsx?$/))
  const named = sources.flatMap((from) =>
    [...readFileSync(from, 'utf8').matchAll(/\b(docs\/[\w/-]+\.md)(?:#([\w-]+))?/g)].map(([, file, anchor]) => ({
      from,
      file,
      anchor,
    })),
  )
  expect(named).not.toEqual([])
  expect(named.filter((link) => !resolves(link))).toEqual([])
})
