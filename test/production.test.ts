import { once } from 'node:events'
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { connect } from '../gateway/platform/database.ts'
import { apiAt, eur, order } from './support/api.ts'
import { createDatabase, hasPostgres } from './support/database.ts'
import { freePort } from './support/postgres.ts'
import { startCauseway, startProcess } from './support/process.ts'
import { hasPrograms } from './support/programs.ts'
import { witnessOf } from './support/witness.ts'

const page = readFileSync(new URL('../docs/guides/production.md', import.meta.url), 'utf8')
const blocksIn = (language) =>
  [...page.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, text]) => text)
const [startChain, ...steps] = blocksIn('sh')

/** Stands for `npm link`. */
function linkCauseway(dir) {
  const main = fileURLToPath(new URL('../gateway/app/cli/main.ts', import.meta.url))
  mkdirSync(dir)
  writeFileSync(
    join(dir, 'causeway'),
    `#!/bin/sh\nexec '${process.execPath}' --import '${import.meta.resolve('tsx')}' '${main}' "$@"\n`,
  )
  chmodSync(join(dir, 'causeway'), 0o755)
  return `${dir}:${process.env.PATH}`
}

/** After the page's last step: tells the test what the reader's shell holds, then how each gateway ends. */
const afterwards = `
echo; echo "FOLLOWED $OPERATOR_KEY $OPERATOR_PRIVATE_KEY" $(jobs -p)
for pid in $(jobs -p); do wait $pid && echo "ENDED $pid 0" || echo "ENDED $pid $?"; done`

describe.skipIf(!hasPostgres || !hasPrograms('bash', 'curl', 'jq', 'openssl'))(
  'the production page, followed word for word',
  () => {
    let cwd, env, chain, shell, witness, gateways, secrets
    const read = (name) => readFileSync(join(cwd, name), 'utf8')
    const onBoth = (count, send) =>
      Promise.all(Array.from({ length: count }, (_, index) => send(gateways[index % 2].api)))

    beforeAll(async () => {
      cwd = mkdtempSync(join(tmpdir(), 'causeway-production-'))
      writeFileSync(join(cwd, 'causeway.config.js'), blocksIn('js').join())
      env = { PATH: linkCauseway(join(cwd, 'bin')), DATABASE_URL: await createDatabase(), CHAIN_PORT: '0' }
      chain = startProcess('bash', ['-c', startChain], { cwd, env })
      const [pasted, rpcUrl] = await chain.printed(/export RPC_URL=(\S+).*PARTNER_ADDRESS=\S+\n/s)

      const ports = { PORT_A: await freePort(), PORT_B: await freePort() }
      const script = [pasted, ...steps, afterwards].join('\n')
      // A step that fails takes the gateways with it, so that its output is reported at once.
      shell = startProcess('bash', ['-euo', 'pipefail', '-c', `trap 'kill $(jobs -p)' ERR\n${script}`], {
        cwd,
        env: { ...env, ...ports },
      })
      const [, key, privateKey, ...pids] = await shell.printed(/FOLLOWED (\S+) (\S+) (\d+) (\d+)\n/)
      secrets = [key, privateKey]
      gateways = Object.values(ports).map((port, index) => {
        const url = `http://127.0.0.1:${port}`
        return { url, api: apiAt(url, key), pid: Number(pids[index]), log: ['a.log', 'b.log'][index] }
      })
      const { usdc, vault, operator } = JSON.parse(read('vault.json'))
      witness = witnessOf({ rpcUrl, usdc, vault, operator: { address: operator } }, gateways[0].api)
    }, 240_000)

    afterAll(async () => {
      await shell?.signal('SIGKILL')
      await chain?.signal('SIGTERM')
      rmSync(cwd, { recursive: true })
    })

    test('sends a transfer that completes once its block is safe, and reconciles', async () => {
      const transfer = JSON.parse(read('transfer.json'))
      expect(transfer.status).toBe('completed')
      expect(await witness.settled(transfer.id)).toMatchObject([{ transactionHash: transfer.settlement.tx_hash }])
      expect(JSON.parse(read('a.log').match(/.*"listening".*/)[0])).toMatchObject({
        url: gateways[0].url,
        chain: { confirmation: 'safe' },
      })
      expect(shell.output.stdout).toContain('No breaks: the ledger agrees')
    })

    test('50 transfers of 1,000 at once, from a balance of 5,000, accept exactly five', async () => {
      const { api } = gateways[0]
      const account = await api.fundedAccount('5000.00')
      const answers = await onBoth(50, ({ request }) =>
        request('POST', '/v1/transfers', { account_id: account, ...order({ amount: '1000.00' }) }),
      )
      const accepted = answers.filter(({ status }) => status === 202)
      expect(accepted).toHaveLength(5)
      expect(answers.filter(({ body }) => body.code === 'insufficient_funds')).toHaveLength(45)
      for (const { body } of accepted) {
        expect((await api.ended(body.id)).status).toBe('completed')
        expect(await witness.settled(body.id)).toHaveLength(1)
      }
      expect(await api.balance(account)).toMatchObject({ posted: eur('0.00'), held: eur('0.00') })
    })

    test('20 requests at once with one key make one transfer', async () => {
      const { api } = gateways[1]
      const account = await api.fundedAccount('5000.00')
      const body = { account_id: account, ...order() }
      const answers = await onBoth(20, ({ post }) => post('/v1/transfers', body, { idempotencyKey: 'once' }))
      expect(new Set(answers.map(({ id }) => id)).size).toBe(1)
      expect((await api.ended(answers[0].id)).status).toBe('completed')
      expect(await witness.settled(answers[0].id)).toHaveLength(1)
      expect((await api.balance(account)).posted).toEqual(eur('4900.00'))
      await witness.expectBooksTrue()
    })

    test('both processes pick up a newly imported list', async () => {
      const screen = () => onBoth(2, ({ post }) => post('/v1/screenings', { name: 'Ysolde Delmont' }))
      expect(await screen()).toMatchObject(Array(2).fill({ hit: false, list_version: 1 }))
      writeFileSync(join(cwd, 'sdn.csv'), `7,"DELMONT, Ysolde","individual","SAMPLE"${',-0- '.repeat(8)}\n`)
      writeFileSync(join(cwd, 'alt.csv'), '')
      expect(await startCauseway(['sanctions', 'import', '.'], { cwd, env }).exited).toMatchObject({ code: 0 })
      expect(await screen()).toMatchObject(Array(2).fill({ hit: true, list_version: 2 }))
    })

    test('with no list, neither clears anybody', async () => {
      const { client, close } = connect(env.DATABASE_URL)
      onTestFinished(close)
      await client`create table shelved as table gateway.sanctions_list`
      await client`delete from gateway.sanctions_list`
      const account = await gateways[0].api.fundedAccount()
      const transfers = await onBoth(2, ({ send }) => send(account))
      await client`insert into gateway.sanctions_list overriding system value table shelved`
      expect(transfers).toMatchObject(Array(2).fill({ status: 'in_review', settlement: null }))
    })

    test('neither has the sandbox’s routes', async () => {
      const answers = [
        ...(await onBoth(2, ({ request }) => request('GET', '/sandbox/payouts'))),
        ...(await onBoth(2, ({ request }) => request('POST', '/sandbox/clock', { advance_seconds: 1 }))),
      ]
      expect(answers.map(({ status }) => status)).toEqual([404, 404, 404, 404])
      expect(Object.keys((await gateways[0].api.get('/openapi.json')).paths).join()).not.toContain('sandbox')
    })

    test('SIGTERM lets a request finish and exits 0, and the other process completes its transfer', async () => {
      const [leaving, staying] = gateways
      const body = JSON.stringify({ account_id: await leaving.api.fundedAccount(), ...order() })
      const headers = { authorization: `Bearer ${secrets[0]}`, 'idempotency-key': 'draining', expect: '100-continue' }
      const slow = request(`${leaving.url}/v1/transfers`, { method: 'POST', headers, agent: false })
      await once(slow, 'continue')

      process.kill(leaving.pid, 'SIGTERM')
      await expect.poll(() => read(leaving.log)).toContain('draining')
      const [response] = await once(slow.end(body), 'response')
      expect(response.statusCode).toBe(202)
      const { id } = await json(response)
      expect((await shell.printed(new RegExp(`ENDED ${leaving.pid} (\\d+)\n`)))[1]).toBe('0')
      expect((await staying.api.ended(id)).status).toBe('completed')
      expect(await witness.settled(id)).toHaveLength(1)
    })

    test('the logs are JSON lines without keys or recipients', () => {
      const logs = read('a.log') + read('b.log')
      expect(
        logs
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line).level),
      ).not.toContain('error')
      for (const secret of [...secrets, 'Amina', '+254712']) expect(logs).not.toContain(secret)
    })
  },
)
