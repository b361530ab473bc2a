// Installs the package outside the checkout, as users do, compiles a program against its types,
// and has `causeway dev` send its transfer.
// It needs the npm registry, so it is not part of `npm test`.
import assert from 'node:assert/strict'
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, normalize, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { startProcess } from './support/process.ts'

const scratch = mkdtempSync(join(tmpdir(), 'causeway-package-'))
const npm = (cwd, ...args) => execFileSync('npm', [...args, '--loglevel=error'], { cwd, encoding: 'utf8' }).trim()

const sources = {
  tarball: () => join(scratch, npm('.', 'pack', '--pack-destination', scratch).split('\n').at(-1)),
  git: () => `git+${pathToFileURL('.')}`,
}

const typedProgram = `
import { type Config, checkRail, createClient, type Quote, type Rail, type RailName, railRules, startSandbox, testNamePayouts } from 'causeway-gateway'
import { pawapay } from 'causeway-gateway/providers'

const sandbox = await startSandbox({ port: 0 })
const client = createClient({ url: sandbox.url, key: sandbox.keys.client })
const account = await client.accounts.create({ name: 'Lena Vogt', country: 'DE', currency: 'EUR' })
const available: string = account.balance.available.amount

declare const rail: Rail
const { ok } = await checkRail({ rail, rules: railRules.mpesa, payouts: testNamePayouts(railRules.mpesa) })
const config: Config = { chain: { id: 8453 }, partners: {}, corridors: { mpesa: { partner: 'acme', rail } } }
const spei = { title: 'SPEI', country: 'MX', currency: 'MXN', amountMin: '1', amountMax: '9' }
const fields = [{ name: 'clabe', label: 'CLABE', example: '1', check: (value: string) => (value ? undefined : 'Blank.') }]
await startSandbox({ config: { ...config, rails: { spei: { ...spei, fields } } } })
const quote = { rail: 'spei', send: { currency: 'EUR' }, receive: { amount: '5', currency: 'MXN' } } as const
const { recipient } = await client.transfers.create({ account_id: account.id, quote, recipient: { name: 'A', clabe: '1' } })
const clabe: string | undefined = recipient.clabe
await client.accounts.update(account.id, { address: { city: 'Berlin' } })
const payee = { name: 'A', phone: '+254712345678', address: { city: 'Nairobi' } }
await client.recipients.create({ account_id: account.id, rail: 'mpesa', ...payee })
await client.transfers.create({ account_id: account.id, quote, recipient: payee, purpose: 'salary' })
const completed: [Extract<RailName, 'momo_gh'>, Extract<Quote['receive']['currency'], 'GHS'>] = ['momo_gh', 'GHS']
const shipped: Rail = pawapay({ token: process.env.PAWAPAY_TOKEN })
`

/** Each must be refused, or a type has become `any`. */
const wrongUses = [
  "await startSandbox({ port: '80' })",
  "await client.accounts.create({ name: 'Lena Vogt', country: 'DE', currency: 978 })",
  'const amount: number = account.balance.available.amount',
  "const isLost = (await client.transfers.get('id')).status === 'lost'",
  "await client.transfers.list({ limit: '10' })",
  "await client.accounts.freeze('id')",
  "await client.keys.create({ name: 'Payroll', role: 'client' })",
  'for await (const each of client.batches.list()) each.transfer_ids',
  "const wrongChain: Config = { ...config, chain: { id: 'base' } }",
  "const wrongSigner: Config = { ...config, signer: '0x01' }",
  'const wrongRail: Rail = { ...rail, submit: async () => 1 }',
  'const passed: string = ok',
  "await client.transfers.create({ account_id: 'id', quote, recipient: { name: 'A', clabe: 1 } })",
  'pawapay({ token: 1 })',
]

function checkTypes(cwd) {
  const installed = join(cwd, 'node_modules/causeway-gateway')
  const { exports } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'))
  const entries = Object.entries(exports).filter(([, entry]) => entry.types)
  const shipped = readdirSync(join(installed, 'dist'), { recursive: true }).filter((path) => path.endsWith('.d.ts'))
  assert.deepEqual(
    shipped.map((path) => join('dist', path)).sort(),
    entries.map(([, entry]) => normalize(entry.types)).sort(),
  )

  const lines = [
    ...entries.map(([path], index) => `import * as entry${index} from '${join('causeway-gateway', path)}'`),
    typedProgram,
    ...wrongUses.map((line) => `// @ts-expect-error\n${line}`),
  ]
  writeFileSync(join(cwd, 'program.mts'), lines.join('\n'))
  const compilerOptions = { strict: true, skipLibCheck: false, module: 'NodeNext', types: ['node'], noEmit: true }
  writeFileSync(join(cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['program.mts'] }))
  const tsc = spawnSync(resolve('node_modules/.bin/tsc'), { cwd, encoding: 'utf8' })
  assert.equal(tsc.status, 0, tsc.error ?? tsc.stdout + tsc.stderr)
}

try {
  for (const [name, source] of Object.entries(sources)) {
    const cwd = join(scratch, name)
    mkdirSync(cwd)
    writeFileSync(join(cwd, 'package.json'), '{"private":true}')
    npm(cwd, 'install', '--prefer-offline', source(), '@types/node@20')
    checkTypes(cwd)

    const dev = startProcess(join(cwd, 'node_modules/.bin/causeway'), ['dev', '--port', '0'], { cwd })
    try {
      await dev.printed(/Serving until/)
      assert.match(dev.output.stdout, /148789.00 KES.*is completed/s)
      const [, url] = /API +(\S+)/.exec(dev.output.stdout)
      for (const path of ['/docs', '/docs/scalar.js', '/docs/start.js', '/console', '/openapi.json'])
        assert.ok((await fetch(url + path)).status < 404, path)
    } finally {
      assert.equal((await dev.signal('SIGINT')).code, 0)
    }
    const program =
      "const kit = await import('causeway-gateway'); const { sepaFiles } = await import('causeway-gateway/providers'); console.log(typeof kit.startSandbox, typeof kit.createClient, typeof sepaFiles)"
    assert.equal(
      execFileSync(process.execPath, ['--input-type=module', '-e', program], { cwd, encoding: 'utf8' }),
      'function function function\n',
    )
    console.log(`Installed from ${name}, its types compile and it sent its transfer.`)
  }
} finally {
  rmSync(scratch, { recursive: true })
}
