// A process of its own, so that the time which the hostile load spends on its own work is not counted as the gateway's.
// It asks for /health and sends one transfer after another until it is told to stop, and then gives the times.
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { apiAt } from '../../support/api.ts'

const [{ url, key, account }] = await once(process, 'message')
let isOver = false

async function timeAgainAndAgain(pauseMs, work) {
  const times = []
  for (; !isOver; await sleep(pauseMs)) {
    const started = performance.now()
    await work()
    times.push(performance.now() - started)
  }
  return times
}

const askHealth = async () => (await fetch(`${url}/health`)).json()

async function sendLone() {
  const { status } = await apiAt(url, key).send(account, { name: 'Test Paid' })
  // The rails reject one payout in a hundred.
  if (status !== 'completed' && status !== 'compensated') throw new Error(`A lone transfer ended ${status}.`)
}

// The first call loads the HTTP client.
await askHealth()
process.once('message', () => (isOver = true))
process.send('ready')
const [healthMs, loneMs] = await Promise.all([timeAgainAndAgain(50, askHealth), timeAgainAndAgain(100, sendLone)])
process.send({ healthMs, loneMs }, () => process.disconnect())
