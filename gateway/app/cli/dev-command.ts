import { Command, Option } from 'commander'
import type { RailProfile } from '../../../rails/index.ts'
import { dataDirDefault, shutdownSignal, wholeNumber } from './options.ts'

interface DevOptions {
  port: number
  dataDir: string
  databaseUrl?: string
  forkUrl?: string
  forkBlock?: number
  config?: string
  rails?: RailProfile
  flaky?: number
  json?: true
}

export const devCommand = new Command('dev')
  .description('run the sandbox: play money, a local chain and simulated rails')
  .option('--port <number>', 'the port on loopback; 0 picks a free one', wholeNumber(65_535), 4000)
  .option('--data-dir <dir>', 'where the sandbox keeps everything', dataDirDefault)
  .option('--database-url <url>', 'use this Postgres database instead of the embedded one')
  .option('--config <file>', 'use this configuration’s rails, corridors, prices and adapters, under fresh keys')
  .option('--fork-url <url>', 'fork Base from this node instead of using the offline stand-in')
  .option('--fork-block <number>', 'the block to fork from', wholeNumber())
  .addOption(
    new Option(
      '--rails <profile>',
      'instant by default; realistic providers are slow, limit their callers and sometimes fail',
    ).choices(['instant', 'realistic'] satisfies RailProfile[]),
  )
  .option('--flaky <seed>', 'add rejections, returns, outages and lost replies', wholeNumber())
  .option('--json', 'send no first transfer, and print one line of JSON when ready')
  .action(dev)

async function dev({ json, flaky, config: file, ...options }: DevOptions): Promise<void> {
  if (options.forkBlock !== undefined && !options.forkUrl) throw new Error('--fork-block needs --fork-url.')
  const onProgress = json ? undefined : (message: string): void => console.log(`  ${message}`)
  if (!json) console.log('Starting the Causeway sandbox')

  const { openSandbox } = await import('../sandbox/open-sandbox.ts')
  const { welcome } = await import('./welcome.ts')
  const { readConfigFile } = await import('../config/read-config.ts')
  const config = file === undefined ? undefined : await readConfigFile(file)
  const shutdown = shutdownSignal()
  const sandbox = await openSandbox({ ...options, config, flakySeed: flaky, onProgress })
  try {
    const { url, keys, chain } = sandbox
    const ready = {
      url,
      api_key: keys.operator,
      client_key: keys.client,
      auditor_key: keys.auditor,
      approver_key: keys.approver,
      rpc_url: chain.rpcUrl,
    }
    if (json) console.log(JSON.stringify(ready))
    else await Promise.race([welcome(sandbox), shutdown])
    await shutdown
  } finally {
    await sandbox.stop()
  }
  process.exit(0)
}
