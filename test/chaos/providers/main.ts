import { setMaxListeners } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Argument, Command } from 'commander'
import { build } from 'esbuild'
import { wholeNumber } from '../../../gateway/app/cli/options.ts'
import { bundleGateway } from '../run/bundle.ts'
import { createRandom } from '../run/random.ts'
import { describe } from '../run/summary.ts'
import { buildWorld } from '../run/world.ts'
import { runTrial } from './trial.ts'
import { witnesses } from './witnesses.ts'

const command = new Command('npm run chaos:provider --')
  .description('Pay through an adapter while everything fails, then check the gateway against its provider’s stand-in.')
  .addArgument(new Argument('<provider>').choices(Object.keys(witnesses)))
  .option('--seed <number>', 'picks the workload and the faults', wholeNumber(), 1)
  .option('--transfers <number>', 'how many to send', wholeNumber(10_000, 1), 300)
  .parse()
const [provider] = command.args
const { seed, transfers } = command.opts()

const logDir = mkdtempSync(join(tmpdir(), `causeway-chaos-${provider}-`))
const seconds = () => Math.round(performance.now() / 100) / 10
const say = (text) => console.error(`${seconds().toFixed(1).padStart(5)} s  ${text}`)
const over = new AbortController()
setMaxListeners(0, over.signal)
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => over.abort())
const stops = []
const onStop = (stop) => stops.push(stop)

async function run() {
  const witness = await witnesses[provider]({ random: createRandom(seed, 'habits'), folder: logDir })
  onStop(witness.stop)
  const bundle = await bundleGateway()
  onStop(bundle.remove)
  const rails = [...new Set(witness.recipients.map(([rail]) => rail))]
  const config = join(dirname(bundle.main), 'provider.mjs')
  await build({
    entryPoints: [fileURLToPath(new URL('gateway-config.ts', import.meta.url))],
    outfile: config,
    bundle: true,
    format: 'esm',
    packages: 'external',
    platform: 'node',
    define: { STAND_IN: JSON.stringify({ ...witness.config, rails }) },
  })
  const world = await buildWorld({ seed, bundle: { ...bundle, config }, logDir }, onStop)
  return runTrial(world, witness, { seed, transfers, say, logDir, signal: over.signal }, onStop)
}

const result = await run().catch(({ stack }) => ({ violations: [{ rule: 'the run gets to its end', detail: stack }] }))
over.abort()
for (const stop of stops.toReversed()) await (async () => stop())().catch(({ message }) => say(message))
const hasFailed = result.violations.length > 0
if (!hasFailed) rmSync(logDir, { recursive: true })
console.log(describe({ seed, seconds: seconds(), ...result, logs: hasFailed ? logDir : undefined }))
process.exit(hasFailed ? 1 : 0)
