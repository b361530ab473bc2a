import { orders } from './population.ts'

const mebibyte = 1024 * 1024
const times = (count, make) => Array.from({ length: Math.ceil(count) }, (_, index) => make(index))

/** Words that hundreds of listed names share, so each brings up many candidates. */
const commonWords =
  'Ali Al Abu Abd Bin Omar Said Khan Ahmad Hasan Jose Juan Luis Maria Kim De La Co Ltd Bank Group Trade Oil Air Sea Ibn Shah Saleh Amir Aziz'.split(
    ' ',
  )

/** The bodies of the `hostile` workload, built beforehand so that the load's own work delays no measurement. */
export function abuses(account, scale) {
  const rows = orders()
  const batch = (transfers) => Buffer.from(`{"account_id":"${account}","transfers":[${transfers}]}`)
  const fields = (count) => times(count, (index) => `"${index.toString(36)}":1`).join()
  const changed = (index, change) => {
    const row = JSON.parse(`{${rows[4 * index]}}`)
    return JSON.stringify({ ...row, recipient: { ...row.recipient, ...change } })
  }
  const commonName = (seed) =>
    times(30, (place) => commonWords[(place * (1 + (seed % 29)) + Math.floor(seed / 29)) % commonWords.length]).join(
      ' ',
    )
  const unknown = fields(140)

  return {
    /** Each with how many are sent at once. */
    refused: {
      'metadata with 650,000 keys': [3, batch(`{${rows[0]},"metadata":{${fields(650_000)}}}`)],
      '140 unknown fields in each row': [3, batch(times(5_000, (index) => `{${rows[index]},${unknown}}`))],
      'arrays four million deep': [3, batch('['.repeat(4e6) + ']'.repeat(4e6))],
      'a bad phone in each row': [20, batch(times(5_000, (index) => changed(index, { phone: '+25471' })))],
    },
    payrolls: times(20, (number) =>
      batch(times(5_000 * scale, (row) => `{${rows[(number * 5_000 + row) % rows.length]}}`)),
    ),
    commonNames: batch(times(1_000 * scale, (index) => changed(index, { name: commonName(index) }))),
    list: listOf(31.5 * mebibyte, rows),
  }
}

function listOf(bytes, rows) {
  const word = (index) =>
    /"name":"(\w+)/
      .exec(rows[index % rows.length])[1]
      .split('')
      .reverse()
      .join('')
  const entries = []
  for (let size = 0; size < bytes; size += entries.at(-1).length + 1) {
    const number = entries.length
    const names = [
      { name: `${word(number)}q ${word(number * 7 + 1)}x${number.toString(26).replace(/\d/g, 'y')}`, kind: 'primary' },
    ]
    entries.push(JSON.stringify({ id: String(number), type: 'person', names, birthDates: [], programs: [] }))
  }
  return Buffer.from(`{"entries":[${entries}]}`)
}
