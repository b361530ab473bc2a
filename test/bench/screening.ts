import { cpus } from 'node:os'
import { Command, Option } from 'commander'
import { isComparable } from '../../gateway/screening/matching/index.ts'
import { indexOf, type NameIndex } from '../support/name-index.ts'
import {
  finds,
  foundAfterReordering,
  foundAfterTypo,
  foundByFirstNameAndSurname,
  foundByUnlistedAlias,
  foundWithoutMiddlePart,
  hitRate,
  ownNamesFound,
  pairQuality,
  type Share,
  shareOf,
} from './screening-accuracy.ts'
import { allLists, type ReferenceData, readReferenceData } from './screening-data.ts'
import { payroll, suppliers } from './screening-payroll.ts'
import { rewrites, rewritten, shortened } from './screening-rewrites.ts'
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

/** A country that hardly any entry is tied to, which is the worst case for recall. */
const elsewhere = 'IS'

function rewriteFigures(index: NameIndex, { entries }: ReferenceData): Figure[] {
  const results = rewrites.map((rewrite) => ({
    name: rewrite.name + (rewrite.isHeldOut ? ' (held out)' : ''),
    names: rewritten(entries, rewrite).map((each) => ({
      ...each,
      isFound: finds(index, each.name, each.id, elsewhere),
    })),
  }))
  const all = results.flatMap(({ names }) => names)
  return [
    ...results,
    { name: 'all', names: all },
    { name: 'all that is held out', names: all.filter((each) => each.isHeldOut) },
  ].map(({ name, names }) =>
    share(
      `found: rewritten, ${name}`,
      shareOf(names, (each) => each.isFound),
    ),
  )
}

function falseAlertFigures(index: NameIndex, everyList: NameIndex): Figure[] {
  const workers = payroll()
  const named = (names: string[]): { name: string }[] => names.map((name) => ({ name }))
  return [
    share('hit: payroll', hitRate(index, workers)),
    share(
      'hit: payroll, Muslim names',
      hitRate(
        index,
        workers.filter((each) => each.isMuslimName),
      ),
    ),
    share(
      'hit: payroll, held-out communities',
      hitRate(
        index,
        workers.filter((each) => each.isHeldOut),
      ),
    ),
    share('hit: payroll, by name alone', hitRate(index, named(workers.map(({ name }) => name)))),
    share('hit: payroll, all lists', hitRate(everyList, workers)),
    share('hit: suppliers', hitRate(index, named(suppliers()))),
    share('hit: suppliers, shortened', hitRate(index, named(suppliers().map(shortened)))),
  ]
}

function recallFigures(index: NameIndex, { entries }: ReferenceData): Figure[] {
  const byUnlistedAlias = foundByUnlistedAlias(entries)
  return [undefined, elsewhere].flatMap((country) => {
    const found = `found${country ? ' elsewhere' : ''}:`
    return [
      share(`${found} primary names`, ownNamesFound(index, entries, 'primary', country)),
      share(`${found} aliases`, ownNamesFound(index, entries, 'alias', country)),
      share(`${found} weak aliases`, ownNamesFound(index, entries, 'weak', country)),
      share(`${found} after one typo`, foundAfterTypo(index, entries, country)),
      share(`${found} words reordered`, foundAfterReordering(index, entries, country)),
      share(`${found} middle part dropped`, foundWithoutMiddlePart(index, entries, country)),
      share(`${found} first name and surname`, foundByFirstNameAndSurname(index, entries, country)),
      share(`${found} an alias that is not listed`, byUnlistedAlias(country)),
    ]
  })
}

function listFigures(index: NameIndex, { entries, unlisted }: ReferenceData): Figure[] {
  return [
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
      plain(`names a second, all lists: ${workload}`, namesPerSecond(index, names), 0),
    ),
    plain('slowest search, ms', slowestSearchMs(index, entries), 1),
  ]
}

const options = new Command('bench:screening')
  .description('Measure the accuracy, speed and size of name screening.')
  .addOption(
    new Option('--data <dir>', 'the folder that holds ofac/, un/ and names/')
      .env('REFERENCE_DATA')
      .makeOptionMandatory(),
  )
  .option('--json', 'print JSON instead of a table')
  .parse()
  .opts<{ data: string; json?: true }>()

const data = await readReferenceData(options.data)
const { index: everyList, seconds, megabytesNow } = measureBuild(allLists(data))
const figures = [
  ...speedFigures(everyList, data),
  plain('all lists: seconds to build', seconds, 2),
  plain('all lists: MB, after those searches', megabytesNow(), 0),
]
const index = indexOf(data.entries)
figures.push(
  ...pairFigures(data),
  ...rewriteFigures(index, data),
  ...falseAlertFigures(index, everyList),
  ...recallFigures(index, data),
  ...listFigures(index, data),
)

const machine = `${cpus()[0]?.model}, ${process.platform} ${process.arch}, Node ${process.versions.node}`
if (options.json) {
  console.log(
    JSON.stringify({ machine, figures: Object.fromEntries(figures.map(({ name, value }) => [name, value])) }, null, 2),
  )
} else {
  const width = Math.max(...figures.map(({ name }) => name.length))
  console.log([machine, '', ...figures.map(({ name, shown }) => `${name.padEnd(width)}  ${shown}`)].join('\n'))
}
