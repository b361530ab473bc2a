import type { Actor } from '../access/audit.ts'
import type { Sender } from '../accounts/accounts.ts'
import type { Gateway } from '../gateway.ts'
import type { Idempotency } from '../idempotency.ts'
import { derivedId } from '../ids.ts'
import { fieldProblem, Problem } from '../problem.ts'
import type { Pricer, QuoteRequest } from '../quotes/market.ts'
import type { Price } from '../quotes/price.ts'
import { findQuote } from '../quotes/quotes.ts'
import type { Application, Draft } from './application.ts'
import { checkCurrency, draftOf, type TransferDetails } from './draft.ts'
import { findTransfer, type TransferRecord } from './records.ts'
import type { Transfer } from './transfer.ts'

export interface Sending {
  sender: Sender
  actor: Actor
  idempotency: Idempotency
}

export type TransferRequest = TransferDetails & { quote_id?: string; quote?: QuoteRequest }

/** A hash of the vault, the account and the key, so that a request repeated to a restored database names the same transfer. */
export const transferIdFor = ({ settings }: Gateway, { sender, idempotency }: Sending, ...row: number[]): string =>
  derivedId('tr', settings.chain.vault.toLowerCase(), sender.id, idempotency.key, ...row)

/** Accepts one transfer, or gives the one that this key has already made. */
export async function sendTransfer(
  gateway: Gateway,
  request: TransferRequest,
  sending: Sending,
): Promise<{ record: TransferRecord; replayed: boolean }> {
  const { sender, actor } = sending
  const identity = { id: transferIdFor(gateway, sending), fingerprint: sending.idempotency.fingerprint }
  const acceptance = await gateway.intake.submit(identity, async () => ({
    ...identity,
    account: sender,
    actor,
    ...(await priced(gateway, identity.id, request, sender)),
  }))
  if (acceptance.replayed)
    return { record: (await findTransfer(gateway.db, identity.id)) as TransferRecord, replayed: true }

  const transfer = acceptance.transfers[0] as Transfer
  const labels = { batchId: null, externalId: request.external_id ?? null, metadata: request.metadata ?? null }
  return {
    record: { ...transfer, ...labels, timeline: transfer.unsaved, accountId: sender.id, transaction: null },
    replayed: false,
  }
}

export function inlinePrice(pricer: Pricer, quote: QuoteRequest, sender: Sender): Price {
  try {
    return checkCurrency(sender, pricer(quote).price, 'send.currency')
  } catch (error) {
    throw error instanceof Problem && error.errors.length > 0 ? error.under('quote') : error
  }
}

async function priced(
  gateway: Gateway,
  id: string,
  request: TransferRequest,
  sender: Sender,
): Promise<Pick<Application, 'drafts' | 'quote'>> {
  if (request.quote) {
    const price = inlinePrice(await gateway.market.pricer(), request.quote, sender)
    return { drafts: [draftOf(id, request.quote.rail, price, request)] }
  }
  const quote = await findQuote(gateway.db, request.quote_id ?? '')
  if (!quote || (quote.accountId ?? sender.id) !== sender.id || !gateway.settings.corridors[quote.rail]) {
    throw fieldProblem('invalid_request', 'quote_id', 'There is no such quote for this account. Ask for a new one.')
  }
  const { send, principal, fees, usdc, receive } = quote
  const draft: Draft = draftOf(
    id,
    quote.rail,
    checkCurrency(sender, { send, principal, fees, usdc, receive }, 'quote_id'),
    request,
  )
  return { drafts: [draft], quote }
}
