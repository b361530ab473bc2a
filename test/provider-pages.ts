// Follows each page under docs/guides/providers word for word, against its stand-in, with the built package linked as a user
// would link it. It starts some thirty processes, so it is not part of `npm test`.
import assert from 'node:assert/strict'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { freePort, startPostgres } from './support/postgres.ts'
import { startProcess } from './support/process.ts'

const blocksIn = (page, language) =>
  [
    ...readFileSync(`docs/guides/${page}.md`, 'utf8').matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms')),
  ].map(([, text]) => text)
const [startChain, ...production] = blocksIn('production', 'sh')
const setUp = production.slice(
  0,
  production.findIndex((block) => block.includes('first-deposit')),
)

function link(cwd) {
  for (const folder of ['bin', 'node_modules']) mkdirSync(join(cwd, folder))
  symlinkSync(resolve('.'), join(cwd, 'node_modules/causeway-gateway'))
  symlinkSync(resolve('dist/gateway/app/cli/main.js'), join(cwd, 'bin/causeway'))
  return `${join(cwd, 'bin')}:${process.env.PATH}`
}

async function follow(name, onStop) {
  const cwd = mkdtempSync(join(tmpdir(), 'causeway-page-'))
  onStop(() => rmSync(cwd, { recursive: true }))
  const postgres = await startPostgres({ fsync: 'off' })
  onStop(postgres.stop)
  const ports = { CHAIN_PORT: 0, STAND_IN_PORT: 0, PORT_A: await freePort(), PORT_B: await freePort() }
  const env = { PATH: link(cwd), DATABASE_URL: postgres.url, ...ports }
  function start(script) {
    const shell = startProcess('bash', ['-euo', 'pipefail', '-c', script], { cwd, env })
    onStop(() => shell.signal('SIGTERM'))
    return shell
  }

  const [startStandIn, firstPayout] = blocksIn(`providers/${name}`, 'sh')
  writeFileSync(join(cwd, 'causeway.config.js'), blocksIn(`providers/${name}`, 'js').join())
  const [[chain], [standIn]] = await Promise.all([
    start(startChain).printed(/export RPC_URL.*PARTNER_ADDRESS=\S+\n/s),
    start(startStandIn).printed(/export \w+_URL=\S+\nexport \S+\n|(?=The bank runs)/),
  ])
  const reader = start([`trap 'kill $(jobs -p)' EXIT`, chain, standIn, ...setUp, firstPayout].join('\n'))
  const { code, stdout, stderr } = await reader.exited
  assert.equal(code, 0, stdout + stderr)
  assert.match(stdout, /^completed\n(.*\n)?compensated\nNo breaks: the ledger agrees/m)
  console.log(`${name}: one transfer was paid, one was refunded, and the books reconcile.`)
}

for (const name of ['pawapay', 'paystack', 'sepa-files']) {
  const stops = []
  try {
    await follow(name, (stop) => stops.push(stop))
  } finally {
    for (const stop of stops.toReversed()) await stop()
  }
}
