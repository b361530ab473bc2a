import { formatEther, keccak256 } from 'viem'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { useFaultRig } from '../faults/rig.ts'
import { axeFindings, cutOff, findChromium, launchBrowser, openPage } from '../support/browser.ts'
import { seedL1Block } from '../support/rpc-proxy.ts'

const chromium = findChromium()
const slowMs = 240_000

describe.skipIf(!chromium)('in Chromium, on a node that answers as Base does', { timeout: slowMs }, () => {
  const rig = useFaultRig({
    chain: { network: 'optimism' },
    async prepare({ chain, proxy }) {
      await seedL1Block(chain.rpcUrl)
      proxy.hideAnvil()
    },
  })
  let browser, page, errors

  beforeAll(async () => {
    browser = await launchBrowser(chromium)
    ;({ page, errors } = await openPage(browser, { viewport: { width: 390, height: 800 } }))
    await page.goto(`${rig.url}/console/sign-in?key=${rig.keys.auditor}`)
  }, slowMs)
  afterAll(() => browser?.close())

  const text = async () => (await page.innerText('main')).replace(/\s+/g, ' ')
  const ether = (wei) => `${formatEther(wei).padEnd(20, '0')} ETH`
  const basescan = () => page.getByRole('link', { name: 'View on Basescan' }).getAttribute('href')
  const expectSound = async () => expect([...(await cutOff(page)), ...(await axeFindings(page)), ...errors]).toEqual([])

  async function follow(kind) {
    await page.locator(`main a[href^="/console/${kind}/"]`).first().click()
    await page.waitForURL(new RegExp(`/${kind}/`))
  }

  /** Gives all that the operator's wallet lost while `work` ran. */
  async function spentBy(work) {
    rig.proxy.reportL1Fee()
    const before = await rig.node.getBalance(rig.chain.operator)
    await work()
    return before - (await rig.node.getBalance(rig.chain.operator))
  }

  async function expectFeeByPart(hash, spent) {
    const execution = await rig.feePaid(hash)
    expect(spent).toBeGreaterThan(execution)
    expect(await text()).toContain('The chain and the ledger agree on every figure.')
    expect(await text()).toContain(`Execution ${ether(execution)} L1 data ${ether(spent - execution)}`)
    expect(await text()).toContain(`Network fee ${ether(spent)} ${ether(spent)} Match`)
  }

  test('a settlement shows its L1 fee, and its transaction, block and partner link to Basescan', async () => {
    let transfer
    const spent = await spentBy(async () => {
      transfer = await rig.reaches((await rig.begin()).id, 'completed')
    })
    const { tx_hash: hash, block_number: block, partner_address: partner, explorer_url: url } = transfer.settlement
    await page.goto(`${rig.url}/console/transfers/${transfer.id}`)
    await follow('tx')
    await expectFeeByPart(hash, spent)
    await expectSound()
    expect([await basescan(), url]).toEqual(Array(2).fill(`https://basescan.org/tx/${hash}`))
    await follow('block')
    expect(await basescan()).toBe(`https://basescan.org/block/${block}`)
    await follow('address')
    expect(await basescan()).toBe(`https://basescan.org/address/${partner}`)

    await page.getByRole('searchbox').fill(`${url}#eventlog`)
    await page.keyboard.press('Enter')
    await page.waitForURL(`${rig.url}/console/tx/${hash}`)
  })

  test('a reverted transaction moved no USDC, and its fee is booked and borne by the gateway', async () => {
    let held
    const spent = await spentBy(async () => {
      held = await rig.holdSigned()
      await rig.asOwner('setPartner', rig.chain.partners.kenya.address, false)
      held.release()
      await rig.expectRefunded(held.begun, 'partner_not_listed')
    })
    await page.goto(`${rig.url}/console/transfers/${held.begun.id}`)
    expect(await text()).toContain(`${ether(spent)} stays spent. The gateway bears it`)
    expect(await page.locator('.facts .badge').allInnerTexts()).toContain('Reverted')
    await expectSound()

    await follow('tx')
    // While it was held back, the gateway may have signed it again with a higher fee.
    const [{ hash }] = await rig.feesBooked(held.begun)
    expect(rig.broadcasts().map(({ raw }) => keccak256(raw))).toContain(hash)
    await expectFeeByPart(hash, spent)
    expect(await text()).toMatch(/It reverted.*Status Reverted Reverted Match.*It moved no USDC/)
    await expectSound()
  })
})
