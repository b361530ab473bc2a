import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { checkEntries } from '../lists/check-list.ts'
import { readOfacList } from './read-list.ts'

const nothing = '-0- '
const row = (id: number, name: string, type = nothing, remarks?: string) =>
  `${id},"${name}",${type},"ONE] [TWO",${`${nothing},`.repeat(7)}${remarks ? `"${remarks}"` : nothing}\r\n`
const alias = (id: number, name: string) => `${id},${id + 5000},"aka","${name}",${nothing}\r\n`

const person = row(
  10,
  'DELMONT, Ysolde',
  '"individual"',
  "DOB 08 Mar 1971; POB Rangoon, Burma; nationality Korea, North; a.k.a. 'HERON'.",
)
const sdn = person + row(20, 'BRELVAX LLC') + row(30, 'QUORRIN STAR', '"vessel"')
const alt = alias(10, 'DELMONTE, Isolde') + alias(30, 'QUORRIN')

async function read(files: Record<string, string | Buffer>) {
  const dir = await mkdtemp(join(tmpdir(), 'ofac-'))
  onTestFinished(() => rm(dir, { recursive: true }))
  for (const [name, content] of Object.entries(files)) await writeFile(join(dir, name), content)
  return readOfacList(dir)
}

test('entries have their types, programs, aliases, weak aliases, birth dates and countries', async () => {
  const add = `10,1,${nothing},"Juba","South Sudan",${nothing}\r\n`
  const { entries, warnings } = await read({ 'sdn.csv': `${sdn}\x1a`, 'alt.csv': `${alt}\x1a`, 'add.csv': add })
  expect(entries.map(({ type }) => type)).toEqual(['person', 'organization', 'vessel'])
  expect(entries[0]).toEqual({
    id: '10',
    type: 'person',
    names: [
      { name: 'DELMONT, Ysolde', kind: 'primary' },
      { name: 'DELMONTE, Isolde', kind: 'alias' },
      { name: 'HERON', kind: 'weak' },
    ],
    birthDates: ['1971-03-08'],
    programs: ['ONE', 'TWO'],
    nationalities: ['KP'],
    countries: ['KP', 'MM', 'SS'],
  })
  expect(warnings).toEqual([])
})

test.each([
  ['upper-case file names', { 'SDN.CSV': sdn, 'ALT.CSV': alt }],
  ['a byte order mark', { 'sdn.csv': `\ufeff${sdn}`, 'alt.csv': alt }],
  ['mixed line ends and blank lines', { 'sdn.csv': sdn.replace('\r\n', '\n\n'), 'alt.csv': alt }],
  ['no last line end', { 'sdn.csv': sdn.slice(0, -2), 'alt.csv': alt.slice(0, -2) }],
  ['nulls without their space', { 'sdn.csv': sdn.replaceAll(nothing, '-0-'), 'alt.csv': alt }],
])('a list with %s reads the same', async (_, files) => {
  expect(await read(files)).toEqual(await read({ 'sdn.csv': sdn, 'alt.csv': alt }))
})

test('remarks go on in the comments file, even mid-word, and its gaps and orphans are reported', async () => {
  const cut = "; a.k.a. 'THE EG".padStart(1000, 'x')
  const { entries, warnings } = await read({
    'sdn.csv': row(1, 'BRELVAX', nothing, cut) + row(2, 'QUORRIN', nothing, cut),
    'alt.csv': '',
    'sdn_comments.csv': `1,"RET'."\r\n7,"lost."\r\n`,
  })
  expect(entries.map(({ names }) => names.map(({ name }) => name))).toEqual([['BRELVAX', 'THE EGRET'], ['QUORRIN']])
  expect(warnings).toEqual([expect.stringMatching(/lacks the rest.*: 2\.$/), expect.stringMatching(/not listed: 7\.$/)])
})

test('one unreadable birth date stops the others from clearing anybody', async () => {
  const files = { 'sdn.csv': row(1, 'DELMONT, Ysolde', 'individual', 'DOB 1950; alt. DOB 3/8/71'), 'alt.csv': '' }
  expect(await read(files)).toMatchObject({
    entries: [{ birthDates: [] }],
    warnings: [expect.stringContaining('3/8/71')],
  })
})

test.each([
  ['empty', '\x1a', /sdn\.csv, line 1: the list is empty\. Download/],
  ['a web page', '<!DOCTYPE html>\n<title>503</title>', /sdn\.csv, line 1: this is a web page/],
  ['an error in plain text', 'Access denied', /sdn\.csv, line 1: the row starts with "Access denied"/],
  ['UTF-16', Buffer.from(sdn, 'utf16le'), /sdn\.csv, line 1: this is not UTF-8/],
  ['cut inside quotes', sdn.slice(0, person.length + 8), /sdn\.csv, line 2: the file is cut off/],
  ['cut between fields', sdn.slice(0, person.length + 16), /sdn\.csv, line 2: the row has 2 fields instead of 12/],
  ['cut between rows', person, /sdn\.csv, line 1: the list ends at entry 10, but line 2 of .*alt\.csv/],
  ['the alias file', alt, /sdn\.csv, line 1: the row has 5 fields/],
  ['doubled', sdn + sdn, /sdn\.csv, line 4: entry 10 is listed twice/],
  ['of an unknown type', sdn + row(40, 'BRELVAX', 'planet'), /sdn\.csv, line 4: the type is "planet"/],
])('a list that is %s is refused', async (_, content, message) => {
  await expect(read({ 'sdn.csv': content, 'alt.csv': alt })).rejects.toThrow(message)
})

test('a list is not kept out by a name in Latin-1, or by a row with none', async () => {
  const content = Buffer.from(sdn + row(40, 'ÉCLAT') + row(50, nothing), 'latin1')
  const { entries, warnings } = checkEntries((await read({ 'sdn.csv': content, 'alt.csv': alt })).entries)
  expect(entries.at(-1)).toMatchObject({ id: '40', names: [{ name: 'ÉCLAT' }] })
  expect(warnings).toEqual(['Entry 50 has no name, and is left out.'])
})

test('a list that is cut anywhere before the end of its last field is refused', async () => {
  for (let length = 0; length < sdn.trimEnd().length; length++) {
    await expect(read({ 'sdn.csv': sdn.slice(0, length), 'alt.csv': alt })).rejects.toThrow(/sdn\.csv, line \d/)
  }
})

test('a missing folder or file is refused by name', async () => {
  await expect(readOfacList(join(tmpdir(), 'no-such-list'))).rejects.toThrow(/no-such-list: cannot be read as a folder/)
  await expect(read({ 'alt.csv': alt })).rejects.toThrow(/sdn\.csv: the file is missing/)
  await expect(read({ 'sdn.csv': sdn })).rejects.toThrow(/alt\.csv: the file is missing/)
  await expect(read({ 'sdn.csv': sdn, 'alt.csv': alt.slice(0, -12) })).rejects.toThrow(/alt\.csv, line 2: .*cut off/)
})

test("a full list's aliases are refused when they are cut between rows", async () => {
  const ids = Array.from({ length: 1200 }, (_, at) => at + 1)
  const list = ids.map((id) => row(id, `FIRM ${id}`)).join('')
  const aliases = (count: number) =>
    ids
      .slice(0, count)
      .map((id) => alias(id, `HOUSE ${id}`))
      .join('')

  await expect(read({ 'sdn.csv': `${list}\x1a`, 'alt.csv': aliases(1199) })).rejects.toThrow(
    /alt\.csv, line 1199: .*cut off/,
  )
  await expect(read({ 'sdn.csv': list, 'alt.csv': aliases(600) })).rejects.toThrow(
    /alt\.csv, line 600: the last 600 entries/,
  )
  await expect(read({ 'sdn.csv': list, 'alt.csv': '' })).rejects.toThrow(/alt\.csv, line 1: .*cut off/)
  expect((await read({ 'sdn.csv': `${list}\x1a`, 'alt.csv': `${aliases(1190)}\x1a` })).entries).toHaveLength(1200)
  expect((await read({ 'sdn.csv': list, 'alt.csv': `${aliases(1190)}\x1a` })).warnings).toEqual([
    expect.stringMatching(/sdn\.csv lacks the 0x1A/),
  ])
})
