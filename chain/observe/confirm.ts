import type { Address, Hex } from 'viem'
import type { ConfirmedTransaction, Cursor, SettledEvent } from '../chain.ts'
import type { Context } from '../context.ts'
import { settledIn } from '../events.ts'
import { feeOf, noFee } from '../fee.ts'
import type { Client } from '../node/client.ts'
import { Unproven } from '../node/errors.ts'
import { readHeader } from '../node/reads.ts'
import { paymentsIn } from '../payments.ts'
import { readCalldata } from '../store/open-transactions.ts'
import type { Mined } from './mined.ts'
import type { Snapshot } from './snapshot.ts'

function matchesCall(settled: SettledEvent[], partner: Address, data: Hex): boolean {
  const payments = paymentsIn(data)
  return (
    settled.length === payments.length &&
    settled.every((event, index) => {
      const payment = payments[index]
      return event.transferId === payment?.transferId && event.amount === payment.amount && event.partner === partner
    })
  )
}

/** Reads each receipt's fee and events. It throws unless a success of ours shows exactly the payments that were signed. */
export async function describeMined(context: Context, mined: Mined[]): Promise<ConfirmedTransaction[]> {
  const ids = mined.flatMap(({ signed }) => signed?.id ?? [])
  const calldata = await readCalldata(context.db, ids)
  const isAnvil = mined.some(({ receipt }) => receipt.l1Fee === null) && (await context.isAnvil())

  return mined.flatMap(({ receipt, signed, nonce }) => {
    const hash = receipt.transactionHash
    const reverted = receipt.status !== 'success'
    const settled = settledIn(receipt.logs, context.vault)
    if (signed && !reverted) {
      const data = calldata.get(signed.id)
      if (!data) throw new Unproven(`Another process has recorded ${hash}.`)
      if (!matchesCall(settled, signed.partner, data)) {
        throw new Unproven(`The receipt of ${hash} shows success, but not the events of the payments that were signed.`)
      }
    }
    if (nonce === null && settled.length === 0) return []
    const fee = nonce === null ? noFee : feeOf(receipt, { isAnvil })
    return { id: signed?.id ?? null, hash, blockNumber: Number(receipt.blockNumber), reverted, fee, settled }
  })
}

/** Throws unless every block that was read is still canonical. Call it last, to catch a reorganisation during the reads. */
export async function assertCanonical(client: Client, from: Cursor, to: Snapshot, mined: Mined[]): Promise<void> {
  const claims = [from, to, ...mined.map(({ receipt }) => receipt)].map(({ blockNumber, blockHash }) => ({
    number: Number(blockNumber),
    hash: blockHash,
  }))
  const outside = claims.slice(2).find(({ number }) => number <= from.blockNumber || number > to.blockNumber)
  if (outside) throw new Unproven(`The node gave a receipt in block ${outside.number}, outside the blocks being read.`)

  const numbers = new Set(claims.map(({ number }) => number))
  // A header also gives its parent's hash.
  const toRead = [...numbers].filter((number) => !numbers.has(number + 1) || number !== from.blockNumber)
  const hashes = new Map<number, Hex>()
  for (const header of await Promise.all(toRead.map((number) => readHeader(client, number)))) {
    if (!hashes.has(header.number - 1)) hashes.set(header.number - 1, header.parentHash)
    hashes.set(header.number, header.hash)
  }
  const lost = claims.find(({ number, hash }) => hashes.get(number) !== hash)
  if (lost) throw new Unproven(`Block ${lost.number} is no longer ${lost.hash}.`)
}
