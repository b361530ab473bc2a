import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { toHex } from 'viem'
import { expect, onTestFinished, test } from 'vitest'
import { hasPrograms } from '../../../test/support/programs.ts'
import { startLocalChain } from '../index.ts'
import { rpcAt } from '../rpc.ts'

// Like `causeway dev`, it goes on using the chain after Ctrl-C and only then stops it.
const parentScript = `
  const { startLocalChain } = await import(${JSON.stringify(new URL('../index.ts', import.meta.url).href)})
  const chain = await startLocalChain({ dataDir: process.argv[1] || undefined, partners: ['acme'] })
  process.on('SIGINT', () => console.log('draining'))
  process.stdin.on('end', chain.stop).resume()
  console.log(JSON.stringify({ rpcUrl: chain.rpcUrl, anvilPid: chain.pid, owner: chain.owner.address }))
`

async function startParent(dataDir = '') {
  const args = ['--import', 'tsx', '--input-type=module', '--eval', parentScript, dataDir]
  const parent = spawn(process.execPath, args, { detached: true })
  onTestFinished(() => void parent.kill('SIGKILL'))
  let stderr = ''
  parent.stderr.on('data', (chunk) => {
    stderr += chunk
  })
  const ended = once(parent, 'close').then(([code]) => ({ code, stderr }))
  const lines = createInterface(parent.stdout)[Symbol.asyncIterator]()
  const { rpcUrl, anvilPid, owner } = JSON.parse((await lines.next()).value)
  return { parent, ended, lines, anvilPid, owner, rpc: rpcAt(rpcUrl) }
}

function newFolder() {
  const dataDir = mkdtempSync(join(tmpdir(), 'causeway-chain-'))
  onTestFinished(() => rmSync(dataDir, { recursive: true }))
  return dataDir
}

const hasPs = hasPrograms('ps')

/** A process that is dead but not yet reaped shows as Z. */
async function isRunning(pid) {
  const ps = spawn('ps', ['-o', 'stat=', '-p', String(pid)])
  return /^\s*[^Z\s]/.test((await ps.stdout.toArray()).join(''))
}

/** Sends and watches at once, until the chain is gone. */
function keepBusy(rpc, from, seen) {
  const untilGone = async (act) => {
    for (;;) await act()
  }
  const watch = async () => {
    const block = await rpc('eth_getBlockByNumber', 'latest', false)
    seen.blocks.set(block.number, block)
  }
  const send = async () => {
    const hash = await rpc('eth_sendUnsignedTransaction', { from, to: from, value: toHex(1) })
    seen.receipts.set(hash, await rpc('eth_getTransactionReceipt', hash))
  }
  return Promise.allSettled([untilGone(send), untilGone(watch)])
}

test.skipIf(!hasPs)(
  'every block and receipt that a client saw is back after kill -9 of the parent, of Anvil, and of both',
  async () => {
    const dataDir = newFolder()
    const seen = { blocks: new Map(), receipts: new Map() }

    for (const victims of ['parent', 'anvil', 'both']) {
      const { parent, ended, anvilPid, owner, rpc } = await startParent(dataDir)
      const busy = keepBusy(rpc, owner, seen)
      const enough = seen.receipts.size + 90
      await expect.poll(() => seen.receipts.size, { interval: 5 }).toBeGreaterThan(enough)

      if (victims !== 'parent') process.kill(anvilPid, 'SIGKILL')
      if (victims !== 'anvil') parent.kill('SIGKILL')
      await busy
      const exit = await ended
      if (victims === 'anvil')
        expect(exit).toEqual({ code: 1, stderr: expect.stringContaining('The local chain stopped') })
      await expect.poll(() => isRunning(anvilPid)).toBe(false)
    }

    const chain = await startLocalChain({ dataDir, partners: [] })
    onTestFinished(chain.stop)
    const rpc = rpcAt(chain.rpcUrl)
    for (const [number, block] of seen.blocks) expect(await rpc('eth_getBlockByNumber', number, false)).toEqual(block)
    for (const [hash, receipt] of seen.receipts) expect(await rpc('eth_getTransactionReceipt', hash)).toEqual(receipt)
  },
)

test.skipIf(!hasPs)('Ctrl-C leaves Anvil running until the parent stops it', async () => {
  const { parent, ended, lines, anvilPid, rpc } = await startParent()
  process.kill(-parent.pid, 'SIGINT')
  expect((await lines.next()).value).toBe('draining')
  expect(await rpc('eth_chainId')).toBe('0x2105')

  parent.stdin.end()
  expect(await ended).toEqual({ code: 0, stderr: '' })
  expect(await isRunning(anvilPid)).toBe(false)
})

test.skipIf(!hasPs)('when Anvil dies, onExit is told and the chain answers nothing more', async () => {
  let onExit
  const exited = new Promise((resolve) => {
    onExit = resolve
  })
  const chain = await startLocalChain({ dataDir: newFolder(), partners: [], onExit })
  expect(await isRunning(chain.pid)).toBe(true)
  process.kill(chain.pid, 'SIGKILL')

  expect((await exited).message).toContain('Anvil ended with SIGKILL')
  await expect(rpcAt(chain.rpcUrl)('eth_blockNumber')).rejects.toThrow()
  await chain.stop()
})

test('a block that cannot be written to disk is shown to nobody', async () => {
  const dataDir = mkdtempSync(join(tmpdir(), 'causeway-chain-'))
  const errors = []
  const chain = await startLocalChain({ dataDir, partners: [], onExit: (error) => errors.push(error.message) })
  const rpc = rpcAt(chain.rpcUrl)
  const head = await rpc('eth_blockNumber')
  rmSync(dataDir, { recursive: true })

  const [mined, ...reads] = await Promise.allSettled([
    rpc('evm_mine'),
    ...Array.from({ length: 20 }, () => rpc('eth_blockNumber')),
  ])
  expect(mined.status).toBe('rejected')
  expect(reads.filter((read) => read.status === 'fulfilled' && read.value !== head)).toEqual([])
  await expect.poll(() => errors).toEqual([expect.stringContaining('ENOENT')])
})
