import { erc20Abi, parseEventLogs } from 'viem'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { installUsdc, startAnvil } from '../chain/index.ts'
import { accountOn, eur, order } from './support/api.ts'
import { engines } from './support/database.ts'
import { startTestSandbox } from './support/sandbox.ts'
import { minor } from './support/witness.ts'

const lines = (journal) =>
  journal.entries.map((entry) => `${entry.direction} ${entry.account} ${entry.amount} ${entry.currency}`)

async function localFork() {
  const origin = await startAnvil({})
  await installUsdc(origin.rpcUrl)
  return { options: { forkUrl: origin.rpcUrl }, stop: origin.stop }
}

const setups = [
  ...engines.map((engine) => [`the stand-in, on ${engine}`, async () => ({ options: { engine } })]),
  ['a fork of another Anvil', localFork],
  [
    'a fork of Base (needs BASE_RPC_URL)',
    process.env.BASE_RPC_URL && (async () => ({ options: { forkUrl: process.env.BASE_RPC_URL } })),
  ],
]

for (const [name, prepare] of setups) describe.skipIf(!prepare)(`sending on ${name}`, () => sendsMoney(prepare))

function sendsMoney(prepare) {
  let setup
  let sandbox
  beforeAll(async () => {
    setup = await prepare()
    sandbox = await startTestSandbox(setup.options)
  })
  afterAll(async () => {
    await sandbox?.stop()
    await setup?.stop?.()
  })

  test('€1,000 to M-Pesa is booked to the cent, settled on chain, and paid once', async () => {
    const account = await sandbox.fundedAccount('1000.00')
    const transfer = await sandbox.send(account, { amount: '1000.00' })
    expect(transfer).toMatchObject({
      status: 'completed',
      failure: null,
      principal: eur('989.17'),
      fees: { corridor: eur('4.85'), network: eur('0.01'), fx_spread: eur('5.97') },
      receive: { amount: '148789.00', currency: 'KES' },
    })

    const receipt = await sandbox.node.getTransactionReceipt({ hash: transfer.settlement.tx_hash })
    const { amount: gas } = transfer.settlement.gas_share
    expect(minor(gas)).toBe(receipt.gasUsed * receipt.effectiveGasPrice)
    expect(
      Object.fromEntries((await sandbox.journals(transfer.id)).map((journal) => [journal.kind, lines(journal)])),
    ).toEqual({
      reserve: [
        `debit liabilities:customer:${account} 1000.00 EUR`,
        'credit liabilities:in-transit 989.17 EUR',
        'credit revenue:corridor-fee 4.85 EUR',
        'credit revenue:network-fee 0.01 EUR',
        'credit revenue:fx-spread 5.97 EUR',
      ],
      swap: [
        'debit liabilities:in-transit 989.17 EUR',
        'credit equity:fx-position 989.17 EUR',
        'debit equity:fx-position 1150.193260 USDC',
        'credit liabilities:in-transit 1150.193260 USDC',
      ],
      settle: [
        'debit liabilities:in-transit 1150.193260 USDC',
        'credit assets:vault 1150.193260 USDC',
        'debit assets:partner:kenya 148789.00 KES',
        'credit liabilities:in-transit 148789.00 KES',
      ],
      network_fee: [`debit expenses:network-fee ${gas} ETH`, `credit assets:gas ${gas} ETH`],
      payout: ['debit liabilities:in-transit 148789.00 KES', 'credit assets:partner:kenya 148789.00 KES'],
    })
    expect(await sandbox.railPayouts(transfer.id)).toMatchObject([
      { status: 'paid', amount: transfer.receive, receipt: transfer.payout.receipt },
    ])
    expect(await sandbox.balance(account)).toEqual({ posted: eur('0.00'), held: eur('0.00'), available: eur('0.00') })
    await sandbox.expectBooksTrue()
  })

  test('a cohort makes one USDC transfer, with a Settled event for each transfer and shares that add up to the fee', async () => {
    const account = await sandbox.fundedAccount()
    const transfers = ['10.00', '20.50', '333.33'].map((amount) => order({ amount }))
    const batch = await sandbox.post('/v1/batches', { account_id: account, transfers })
    const sent = await Promise.all(batch.transfer_ids.map(sandbox.ended))

    const receipt = await sandbox.node.getTransactionReceipt({ hash: sent[0].settlement.tx_hash })
    const events = await sandbox.settledIn(receipt)
    expect(
      events.map(({ args, logIndex }) => [`tr_${args.transferId.slice(2)}`, args.amount, args.partner, logIndex]),
    ).toEqual(
      sent.map(({ id, settlement }) => [
        id,
        minor(settlement.amount.amount),
        settlement.partner_address,
        settlement.log_index,
      ]),
    )
    const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0n)
    expect(parseEventLogs({ abi: erc20Abi, eventName: 'Transfer', logs: receipt.logs })).toMatchObject([
      {
        address: sandbox.chain.usdc.toLowerCase(),
        args: { from: sandbox.chain.vault, value: sum(events.map((event) => event.args.amount)) },
      },
    ])
    expect(sum(sent.map(({ settlement }) => minor(settlement.gas_share.amount)))).toBe(
      receipt.gasUsed * receipt.effectiveGasPrice,
    )
    await sandbox.expectBooksTrue()
  })

  test('a quote for exactly KES 50,000 delivers exactly that', async () => {
    const receive = { amount: '50000.00', currency: 'KES' }
    const quote = await sandbox.post('/v1/quotes', { rail: 'mpesa', send: { currency: 'EUR' }, receive })
    const account = await sandbox.fundedAccount(quote.send.amount)
    const recipient = { name: 'Wanjirũ O’Brien', ...accountOn.mpesa() }
    const { id } = await sandbox.post('/v1/transfers', { account_id: account, quote_id: quote.id, recipient })
    expect(await sandbox.ended(id)).toMatchObject({
      status: 'completed',
      send: quote.send,
      fees: quote.fees,
      recipient,
    })
    expect(await sandbox.railPayouts(id)).toMatchObject([{ status: 'paid', amount: receive }])
  })

  test('a rejected payout is refunded in full, and the partner repays on chain', async () => {
    const account = await sandbox.fundedAccount('100.00')
    const transfer = await sandbox.send(account, { name: 'Test Rejected' })
    expect(transfer).toMatchObject({ status: 'compensated', failure: { step: 'payout', code: 'account_closed' } })
    expect((await sandbox.balance(account)).available).toEqual(eur('100.00'))
    await expect.poll(async () => (await sandbox.books())['assets:receivable:kenya USDC']).toBe('0.000000')
    await sandbox.expectBooksTrue()
  })
}
