import type { Logger } from 'pino'
import { listen } from '../platform/listen.ts'
import { preflight } from './config/preflight.ts'
import type { ServeConfig } from './config/read-config.ts'
import { wire } from './config/wire.ts'
import { openRealDatabase } from './database.ts'
import { type ProcessRole, type RunningGateway, startGateway, type Wiring } from './start.ts'

/** Opens the database, and checks it and the node against the configuration. The caller closes the connection. */
export async function openWiring(config: ServeConfig, log: Logger): Promise<Wiring> {
  const connection = await openRealDatabase(config.variables.DATABASE_URL)
  try {
    const wiring = wire(config, connection, log)
    await preflight(wiring)
    return wiring
  } catch (error) {
    await connection.close()
    throw error
  }
}

/** Runs the gateway for real. */
export async function serve(
  config: ServeConfig,
  log: Logger,
  { role, ownsProcess }: { role?: ProcessRole; ownsProcess?: boolean } = {},
): Promise<RunningGateway> {
  if (role === 'worker' && !config.variables.PUBLIC_URL)
    throw new Error('PUBLIC_URL: A worker needs the API’s address, for providers’ callbacks and the links in webhooks.')
  const listener = await listen(config.variables.HOST, config.variables.PORT, { ownsProcess })
  let wiring: Wiring | undefined
  try {
    wiring = await openWiring(config, log)
    const running = await startGateway(wiring, listener, { role })
    return { ...running, stop: () => running.stop().finally(wiring?.connection.close) }
  } catch (error) {
    await listener.close()
    await wiring?.connection.close()
    throw error
  }
}
