import { cpus } from 'node:os'
import { Command, Option } from 'commander'
import { isComparable, type NameIndex } from '../../gateway/screening/matching/index.ts'
import {
  foundAfterReordering,
  foundAfterTypo,
  foundWithoutMiddlePart,
  hitRate,
  ownNamesFound,
  pairQuality,
  type Share,
} from './screening-accuracy.ts'
import { type ReferenceData, readReferenceData } from './screening-data.ts'
import { scriptRecall } from './screening-scripts.ts'
import { measureBuild, namesPerSecond, slowestSearchMs } from './screening-speed.ts'
import { recombined, seededRandom, spoken, withTypo } from './screening-variants.ts'

interface Figure {
  name: string
  value: number
  shown: string
}

const namesPerRun = 50_000

const plain = (name: string, value: number, decimals: number): Figure => ({
  name,
  value,
  shown: value.toFixed(decimals),
})
const share = (name: string, { count, of }: Share): Figure => ({
  name,
  value: count / of,
  shown: `${((100 * count) / of).toFixed(1)}% (${count} of ${of})`,
})

function pairFigures({ pairs }: ReferenceData): Figure[] {
  const parts = { ...pairQuality(pairs, true), allUntyped: pairQuality(pairs, false).all }
  return Object.entries(parts).flatMap(([part, quality]) =>
    Object.entries(quality).map(([measure, value]) => plain(`pairs, ${part}: ${measure}`, value, 3)),
  )
}

function listFigures(index: NameIndex, { entries, unlisted }: ReferenceData): Figure[] {
  return [
    share('found: primary names', ownNamesFound(index, entries, 'primary')),
    share('found: aliases', ownNamesFound(index, entries, 'alias')),
    share('found: weak aliases', ownNamesFound(index, entries, 'weak')),
    share('found: after one typo', foundAfterTypo(index, entries)),
    share('found: words reordered', foundAfterReordering(index, entries)),
    share('found: middle part dropped', foundWithoutMiddlePart(index, entries)),
    share(
      'hit: unlisted people',
      hitRate(
        index,
        unlisted.map(({ name }) => ({ name })),
      ),
    ),
    share('hit: unlisted people, with birth dates', hitRate(index, unlisted)),
    ...scriptRecall(entries).map((result) =>
      share(`script: ${result.script}${isComparable(result.example) ? '' : ' (not comparable)'}`, result),
    ),
  ]
}

function speedFigures(index: NameIndex, { entries, unlisted }: ReferenceData): Figure[] {
  const random = seededRandom(1)
  const unlistedNames = unlisted.map(({ name }) => name)
  const listedNames = entries.filter(({ type }) => type === 'person').map(({ names }) => spoken(names[0]?.name ?? ''))
  const latinNames = unlistedNames.filter((name) => /^[ -~]+$/.test(name))
  const workloads = {
    'unlisted, all scripts': recombined(unlistedNames, namesPerRun, random),
    // The index remembers recent words, so this shows its speed on ones that it has seldom seen.
    'unlisted, a typo in every word': recombined(latinNames, namesPerRun, random).map((name) =>
      name.replace(/\w+/g, (word) => withTypo(word, random)),
    ),
    'parts of listed people': recombined(listedNames, namesPerRun, random),
  }
  return [
    ...Object.entries(workloads).map(([workload, names]) =>
      plain(`names a second: ${workload}`, namesPerSecond(index, names), 0),
    ),
    plain('slowest search, ms', slowestSearchMs(index, entries), 1),
  ]
}

const options = new Command('bench:screening')
  .description('Measure the accuracy, speed and size of name screening.')
  .addOption(
    new Option('--data <dir>', 'the folder that holds ofac/ and names/').env('REFERENCE_DATA').makeOptionMandatory(),
  )
  .option('--json', 'print JSON instead of a table')
  .parse()
  .opts<{ data: string; json?: true }>()

const data = await readReferenceData(options.data)
const { index, seconds, megabytesNow } = measureBuild(data.entries)
const figures = [
  ...speedFigures(index, data),
  plain('index: seconds to build', seconds, 2),
  plain('index: MB, after those searches', megabytesNow(), 0),
  ...pairFigures(data),
  ...listFigures(index, data),
]

const machine = `${cpus()[0]?.model}, ${process.platform} ${process.arch}, Node ${process.versions.node}`
if (options.json) {
  console.log(
    JSON.stringify({ machine, figures: Object.fromEntries(figures.map(({ name, value }) => [name, value])) }, null, 2),
  )
} else {
  const width = Math.max(...figures.map(({ name }) => name.length))
  console.log([machine, '', ...figures.map(({ name, shown }) => `${name.padEnd(width)}  ${shown}`)].join('\n'))
}
