import { setTimeout as sleep } from 'node:timers/promises'
import { isPassingFault } from '../../gateway/platform/database.ts'

const triesMax = 300

/**
 * For the runner's own statements, which must bear repeating. Waiting for a restart to end would not do: a connection
 * that was opened during one can be refused after it.
 */
export async function despiteRestarts(statement) {
  for (let tries = 1; ; tries++) {
    try {
      return await statement()
    } catch (error) {
      if (!isPassingFault(error) || tries === triesMax) throw error
      await sleep(100)
    }
  }
}
