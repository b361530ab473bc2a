import type { Cursor, Divergence } from './chain.ts'
import type { Context } from './context.ts'
import type { Client } from './node/client.ts'
import { nullIfRefused, nullIfUnreadable, Unproven } from './node/errors.ts'
import { findByNonce } from './node/find-by-nonce.ts'
import { findHeader, findTransaction, findView, readHeadNumber, readNonce } from './node/reads.ts'
import { readCursor } from './store/cursor.ts'
import { findSigned, type OpenTransaction, readOpen } from './store/open-transactions.ts'

const ahead = (detail: string): Divergence => ({ kind: 'chain_ahead', detail })
const lost = (detail: string): Divergence => ({ kind: 'block_lost', detail })

/** A booked block is lost only if a node shows another at its height. A node that lacks it may merely be behind. */
async function checkBlock(context: Context, cursor: Cursor): Promise<Divergence | null> {
  const { blockNumber, blockHash } = cursor
  const first = await findHeader(context.client, blockNumber)
  if (first?.hash === blockHash) return null
  const answers = await Promise.allSettled(context.endpoints.map((client) => findHeader(client, blockNumber)))
  const hashes = answers.flatMap((answer) => (answer.status === 'fulfilled' && answer.value?.hash) || [])
  // The first answer counts too, because that node may have been too busy to repeat it just now.
  if (first) hashes.push(first.hash)
  if (hashes.includes(blockHash)) {
    context.rotate()
    throw new Unproven(`The node in use lacks block ${blockNumber}, which another has.`)
  }
  if (hashes.length > 0) return lost(`Block ${blockNumber} was booked as ${blockHash}, and is now ${hashes[0]}.`)

  const head = await readHeadNumber(context.client)
  throw new Unproven(`The books are at block ${blockNumber}, and the node is behind, at ${head}.`)
}

async function isMined(client: Client, { attempts }: OpenTransaction): Promise<boolean> {
  for (const { hash } of attempts) {
    if ((await findTransaction(client, hash).catch(nullIfRefused))?.blockNumber) return true
  }
  return false
}

/** `seenMined` holds the ids already found in a block, so that each is looked up once while it awaits confirmation. */
async function checkHead(context: Context, { operator }: Cursor, seenMined: Set<number>): Promise<Divergence | null> {
  const { db, client, vault } = context
  // The chain is read first, then the open transactions, then the cursor. A transaction is stored before it is sent,
  // and is closed only as the cursor passes it, so in this order none of ours can look like a stranger's.
  const [nextNonce, ceiling] = await Promise.all([
    readNonce(client, operator, 'latest'),
    findView(client, vault, ['sequenceCeiling'], 'latest'),
  ])
  const open = await readOpen(db)
  const cursor = await readCursor(db)
  if (cursor?.operator !== operator) return null

  const signed = open.filter((each) => each.operator === operator && each.attempts.length > 0)
  const byNonce = new Map(signed.map((each) => [each.nonce, each]))
  const awaitingConfirmation = new Set(signed.filter(({ nonce }) => nonce < nextNonce).map(({ id }) => id))
  for (const id of seenMined) if (!awaitingConfirmation.has(id)) seenMined.delete(id)

  for (let nonce = cursor.nonce; nonce < nextNonce; nonce++) {
    const ours = byNonce.get(nonce)
    if (!ours) return ahead(`The operator has used nonce ${nonce}, for which this database signed nothing.`)
    if (!seenMined.has(ours.id) && !(await isMined(client, ours))) {
      const range = { fromBlock: cursor.blockNumber + 1, toBlock: await readHeadNumber(client) }
      const hash = (await findByNonce(client, operator, nonce, range).catch(nullIfUnreadable))?.hash
      if (!hash) continue
      if (!(await findSigned(db, hash))) return ahead(`Nonce ${nonce} is held by ${hash}, which we never signed.`)
    }
    seenMined.add(ours.id)
  }

  const known = signed.reduce((most, each) => Math.max(most, each.sequenceCeiling), cursor.sequenceCeiling)
  if (ceiling === null || ceiling <= known) return null
  return ahead(`The vault has settled sequence ${ceiling - 1n}, but this database knows only of those below ${known}.`)
}

export function createDivergenceCheck(context: Context): () => Promise<Divergence | null> {
  const seenMined = new Set<number>()
  return async (): Promise<Divergence | null> => {
    const cursor = await readCursor(context.db)
    if (cursor) return (await checkBlock(context, cursor)) ?? checkHead(context, cursor, seenMined)
    // An empty database cannot disagree with the chain. The node is still called, so that one which is down throws.
    await readHeadNumber(context.client)
    return null
  }
}
