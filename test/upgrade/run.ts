// Has each released commit write a sandbox folder and a `serve` database, and the current code open them and finish their
// transfers. Both versions are driven by their command line and HTTP. It needs the npm registry once, so it is not
// part of `npm test`.
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { checkWithCurrent } from './after.ts'
import { writeWithOld } from './before.ts'
import { upgradeBooks } from './books.ts'
import { sandboxFolder, serveDatabase } from './deployments.ts'
import { check, fail, finish, onExit } from './harness.ts'
import { upgradeInFlight } from './in-flight.ts'
import { upgradeOpenPayouts } from './open-payouts.ts'
import { checkOutOld, releases } from './versions.ts'

const runMaxMs = 12 * 60_000

function abort(reason) {
  fail('the test was cut short', reason)
  return finish()
}
for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'uncaughtException']) process.on(event, abort)
setTimeout(abort, runMaxMs, 'It took too long.')

async function startReceiver() {
  const deliveries = []
  const server = createServer(async (request, response) => {
    // A gateway that is killed may leave a delivery half sent.
    const body = await text(request).catch(() => undefined)
    if (body) deliveries.push({ body, headers: request.headers })
    response.writeHead(204).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return { url: `http://127.0.0.1:${server.address().port}`, deliveries }
}

const scratch = mkdtempSync(join(tmpdir(), 'causeway-upgrade-'))
onExit(() => rmSync(scratch, { recursive: true, maxRetries: 5 }))

async function attempt(name, upgrade) {
  const checkIt = (promise, body) => check(`${name}: ${promise}`, body)
  await upgrade(join(scratch, name.replace(/\W+/g, '-')), checkIt).catch((error) =>
    fail(`${name}: the upgrade did not run to its end`, error),
  )
}

// Arguments choose formats, as in `npm run test:upgrade -- 2 3`.
const chosen = process.argv.slice(2).map(Number)

for (const release of releases.filter(({ format }) => chosen.length === 0 || chosen.includes(format))) {
  const { format } = release
  const old = await checkOutOld(join(scratch, `version-${format}`), release)
  const everything = (prepare) => async (dir, checkIt) => {
    const deployment = await prepare(dir, old)
    if (format === 3) return upgradeInFlight(deployment, old, checkIt)
    const { url, deliveries } = await startReceiver()
    await checkWithCurrent(deployment, await writeWithOld(deployment, old, url), deliveries, checkIt)
  }
  await Promise.all([
    attempt(`version ${format}, sandbox`, everything(sandboxFolder)),
    attempt(`version ${format}, serve`, everything(serveDatabase)),
  ])
  if (format === 2) await attempt('version 2, open payouts', (dir, checkIt) => upgradeOpenPayouts(dir, old, checkIt))
  if (format === 2) await attempt('version 2, books', (dir, checkIt) => upgradeBooks(dir, old, checkIt))
}
await finish()
