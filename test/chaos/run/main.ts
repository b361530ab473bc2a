import { Command, InvalidArgumentError, Option } from 'commander'
import pLimit from 'p-limit'
import { bundleGateway } from './bundle.ts'
import { runSeed } from './run-seed.ts'
import { describe } from './summary.ts'

const seedsMax = 10_000

const wholeNumber = (min, max) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
  throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`)
}

function range(text) {
  const [, first, last] = /^(\d+)-(\d+)$/.exec(text)?.map(Number) ?? []
  if (!(first <= last && last - first < seedsMax)) throw new InvalidArgumentError('Give a range such as 1-20.')
  return Array.from({ length: last - first + 1 }, (_, index) => first + index)
}

const options = new Command('npm run chaos --')
  .description('Send transfers through real gateways while everything fails, then check them against the witnesses.')
  .option('--seed <number>', 'picks the workload and the faults', wholeNumber(0, Number.MAX_SAFE_INTEGER), 1)
  .addOption(new Option('--seeds <first-last>', 'run each of these seeds').argParser(range).conflicts('seed'))
  .option('--transfers <number>', 'how many to send for each seed', wholeNumber(1, 20_000), 1_000)
  .option('--parallel <number>', 'how many seeds to run side by side', wholeNumber(1, 16), 1)
  .option('--keep-logs', 'keep the logs of a run that passes, too')
  .option('--json', 'print one line of JSON for each seed; progress stays on standard error')
  .parse()
  .opts()

const interrupted = new AbortController()
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupted.abort())

const bundle = await bundleGateway()
const results = await pLimit(options.parallel).map(options.seeds ?? [options.seed], async (seed) => {
  if (interrupted.signal.aborted) return []
  const { transfers, keepLogs } = options
  const result = await runSeed({
    seed,
    transfers,
    bundle,
    keepLogs,
    signal: interrupted.signal,
    onProgress: console.error,
  })
  if (interrupted.signal.aborted) return []
  console.log(options.json ? JSON.stringify(result) : describe(result))
  return [result]
})
bundle.remove()

const finished = results.flat()
const failed = finished.filter(({ violations }) => violations.length > 0).map(({ seed }) => seed)
const takeovers = finished.flatMap((result) => result.takeovers ?? []).map(({ seconds }) => seconds)
console.error(`${finished.length - failed.length} of ${results.length} seeds ended with no violation.`)
if (takeovers.length > 0) {
  console.error(
    `The slowest of ${takeovers.length} takeovers took ${Math.max(...takeovers).toFixed(1)} s (target 15 s).`,
  )
}
if (interrupted.signal.aborted) process.exit(130)
if (failed.length > 0) console.error(`Add ${failed.join(', ')} to test/chaos/pinned-seeds.ts.`)
process.exit(failed.length > 0 ? 1 : 0)
