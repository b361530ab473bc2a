import { setTimeout as sleep } from 'node:timers/promises'
import { type Hex, keccak256, withTimeout } from 'viem'
import type { Context } from '../context.ts'
import { NodeRefusal, nullIfRefused } from '../node/errors.ts'
import { findTransaction, readAutomine, readNonce } from '../node/reads.ts'
import { type OpenTransaction, readCalldata, readRaw, storeAttempt } from '../store/open-transactions.ts'
import type { Offer } from './offer.ts'
import type { Action } from './round.ts'

/** These refusals mean that the node already has this transaction, or another with its nonce. */
const harmless = /already (known|imported)|known transaction|nonce too low/i

const automineWaitsMs = [1, 2, 2, 3, 5, 8, 13, 21, 34, 55]

/** A remote signer that hangs must not keep what is already mined from being booked. */
const signWithinMs = 10_000

export class SignerFailed extends Error {}

/** Null unless the attempt was committed: bytes that the database does not hold are never sent. */
async function sign(context: Context, transaction: OpenTransaction, offer: Offer, head: number): Promise<Hex | null> {
  const { db, operator, chainId, vault } = context
  const { id, nonce, gasLimit, attempts } = transaction
  const data = (await readCalldata(db, [id])).get(id)
  if (!data) return null
  const request = { type: 'eip1559', chainId, to: vault, nonce, gas: gasLimit, data, ...offer } as const
  const raw = await withTimeout(async () => operator.signTransaction(request), {
    timeout: signWithinMs,
    errorInstance: new Error(`The signer gave no answer in ${signWithinMs / 1_000} seconds.`),
  }).catch((cause: unknown) => Promise.reject(new SignerFailed('The signer failed.', { cause })))
  const attempt = {
    ...offer,
    transactionId: id,
    number: attempts.length + 1,
    hash: keccak256(raw),
    signedAt: context.now(),
    signedAtBlock: head,
  }
  return (await storeAttempt(db, attempt, raw)) ? raw : null
}

async function bytesFor(context: Context, action: Action, head: number): Promise<Hex | null> {
  if (action.kind === 'sign') return sign(context, action.transaction, action.offer, head)
  if (action.kind === 'resend_if_dropped') {
    // Its nonce is unused, so a node that places it in a block is remembering one that was reorganised away.
    const known = await findTransaction(context.client, action.attempt.hash).catch(nullIfRefused)
    if (known && !known.blockNumber) return null
  }
  return readRaw(context.db, action.attempt)
}

/** Anvil mines a moment after it answers. Waiting for that lets the next observation see the block. */
export async function awaitAutomine({ client, isAnvil, operator }: Context, nonce: number): Promise<void> {
  if (!(await isAnvil()) || !(await readAutomine(client))) return
  for (const waitMs of automineWaitsMs) {
    if ((await readNonce(client, operator.address, 'latest')) > nonce) return
    await sleep(waitMs)
  }
}

/** Carries out a round in order of nonce, and gives the first reason for which the node turned something down. */
export async function broadcast(context: Context, actions: Action[], head: number): Promise<string | undefined> {
  let hint: string | undefined
  let lastAccepted: number | undefined
  for (const action of actions) {
    const raw = await bytesFor(context, action, head)
    if (!raw) continue
    try {
      await context.client.sendRawTransaction({ serializedTransaction: raw })
      if (!hint) lastAccepted = action.transaction.nonce
    } catch (error) {
      if (!(error instanceof NodeRefusal)) throw error
      if (!harmless.test(error.message)) hint ??= error.message
    }
  }
  if (lastAccepted !== undefined) await awaitAutomine(context, lastAccepted)
  return hint
}
