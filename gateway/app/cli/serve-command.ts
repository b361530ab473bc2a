import { setFlagsFromString } from 'node:v8'
import { Command, Option } from 'commander'
import type { ProcessRole } from '../start.ts'
import { configOption, shutdownSignal, wholeNumber } from './options.ts'

interface ServeOptions {
  config?: string
  port?: number
  host?: string
  role: ProcessRole
}

export const serveCommand = new Command('serve')
  .description('run the gateway for real')
  .addOption(configOption())
  .option('--port <number>', 'the port; 0 picks a free one (default: PORT, or 4000)', wholeNumber(65_535))
  .option('--host <address>', 'the address to listen on (default: HOST, or 127.0.0.1)')
  .addOption(
    new Option('--role <role>', 'api answers requests, worker runs the jobs, and all does both')
      .choices(['api', 'worker', 'all'] satisfies ProcessRole[])
      .default('all'),
  )
  .addHelpText(
    'after',
    `
Environment:
  DATABASE_URL          a Postgres database that \`causeway migrate\` has prepared
  RPC_URL               the chain's node; separate spares with commas
  OPERATOR_PRIVATE_KEY  the key that settles, unless the configuration has a signer
  SECRETS_KEY           64 hex digits that encrypt stored secrets; older keys follow after commas
  RATES_URL             optional: a feed in Open Exchange Rates' format
  PUBLIC_URL            where users reach this gateway; only a worker must have it
  LOG_LEVEL             optional: info by default`,
  )
  .action(run)

async function run({ config: file, port, host, role }: ServeOptions): Promise<void> {
  // By default V8 lets the heap grow to four times what is live before it collects, which adds 250 MB under load.
  setFlagsFromString('--heap-growing-percent=120')
  // Some copies of a transfer outlive a collection, from which V8 would conclude that all belong in the old generation.
  setFlagsFromString('--no-allocation-site-pretenuring')
  const { checkServeConfig, readConfigFile } = await import('../config/read-config.ts')
  const environment = { ...process.env, PORT: port?.toString() ?? process.env.PORT, HOST: host ?? process.env.HOST }
  const config = checkServeConfig(await readConfigFile(file), environment)

  const { createLog } = await import('../../platform/log.ts')
  const { serve } = await import('../serve.ts')
  const log = createLog(config.variables.LOG_LEVEL, process.stdout)
  // Node would print the whole error, with any query parameters or URL that it carries.
  process.on('uncaughtException', (error) => {
    log.fatal({ error }, 'crashed')
    process.exit(1)
  })
  const { services, url, stop } = await serve(config, log, { role, ownsProcess: true })
  const shutdown = shutdownSignal()
  // Whoever started this process may be waiting for the line, whatever the log level.
  log.child({}, { level: 'info' }).info({ url, role, chain: services.settings.chain }, 'listening')

  await shutdown
  log.info('draining')
  await stop()
  log.info('stopped')
}

export const migrateCommand = new Command('migrate')
  .description('create or update the tables in DATABASE_URL; safe to repeat')
  .action(async () => {
    const { readDatabaseUrl } = await import('../config/environment.ts')
    const url = readDatabaseUrl(process.env)
    const { migrateDatabase } = await import('../database.ts')
    await migrateDatabase(url)
    console.log('The database is up to date.')
  })
