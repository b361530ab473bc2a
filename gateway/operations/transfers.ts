import type { Purpose, RailName, SourceOfFunds } from '../../rails/index.ts'
import { derivedId } from '../platform/ids.ts'
import { fieldProblem, Problem } from '../platform/problem.ts'
import type { Price, QuoteRequest } from '../pricing/price.ts'
import type { Account, Metadata, Sender } from '../records/accounts.ts'
import { type Actor, creatorOf } from '../records/audit.ts'
import { findQuote } from '../records/quotes.ts'
import type { Idempotency } from '../records/requests.ts'
import { findTransfer, type TransferRecord } from '../records/transfers/read.ts'
import type { Transfer } from '../records/transfers/transfer.ts'
import { routeBlockReasonOf, waitWhileBlocked } from '../saga/gate.ts'
import { amend } from '../saga/progress.ts'
import type { PricedTransfer, SendRequest } from './admit.ts'
import type { Offer } from './coverage.ts'
import type { Pricer } from './market.ts'
import { checkReference, type Directory, type GivenRecipient, recipientOf, savedAmong } from './recipients.ts'
import type { Services } from './services.ts'

export interface SendContext {
  /** The scope within which an idempotency key names one transfer. By default that is the sender. */
  scope?: string
  sender: Sender
  actor: Actor
  /** Whether the key is bound to the sender's account, and so may spend only that account's own quotes. */
  isBound?: boolean
  idempotency: Idempotency
}

type TransferRequest = TransferDetails & { quote_id?: string; quote?: QuoteRequest }

/** A hash of the vault, the account and the key, so that a request repeated to a restored database names the same transfer. */
export const transferIdFor = (
  { settings }: Pick<Services, 'settings'>,
  { sender, idempotency, scope = sender.id }: SendContext,
  ...row: number[]
): string => derivedId('tr', settings.chain.vault.toLowerCase(), scope, idempotency.key, ...row)

/** Accepts one transfer, or gives the one that this key has already made. */
export async function sendTransfer(
  services: Pick<Services, 'db' | 'intake' | 'market' | 'settings'>,
  request: TransferRequest,
  sending: SendContext,
): Promise<{ record: TransferRecord; replayed: boolean }> {
  const { sender, actor } = sending
  const id = transferIdFor(services, sending)
  const acceptance = await services.intake.submit({ id, account: sender }, sending.idempotency, async () => {
    const { priced, quote } = await priceRequest(services, id, request, sending)
    return { actor, priced, quote }
  })
  if (acceptance.replayed) return { record: (await findTransfer(services.db, id)) as TransferRecord, replayed: true }

  const accepted = acceptance.transfers[0] as Transfer
  // If its rail is stopped, the answer shows that delay now, although the saga has not reached the stop yet.
  const block = routeBlockReasonOf(await services.market.blockers(), accepted)
  const transfer = block
    ? amend(accepted, { retry: waitWhileBlocked(accepted, block, accepted.createdAt).retry }, accepted.createdAt)
    : accepted
  const record = Object.assign({}, transfer, {
    timeline: transfer.unsavedTimeline,
    accountId: sender.id,
    transaction: null,
    batchId: null,
    externalId: request.external_id ?? null,
    metadata: request.metadata ?? null,
    createdBy: creatorOf(actor),
  })
  return { record, replayed: false }
}

export function inlinePrice(pricer: Pricer, quote: QuoteRequest, sender: Sender): Price {
  try {
    return checkCurrency(sender, pricer(quote).price, 'send.currency')
  } catch (error) {
    throw error instanceof Problem && error.errors.length > 0 ? error.under('quote') : error
  }
}

async function priceRequest(
  services: Pick<Services, 'db' | 'market' | 'settings'>,
  id: string,
  request: TransferRequest,
  { sender, isBound }: SendContext,
): Promise<Pick<SendRequest, 'priced' | 'quote'>> {
  const saved = await savedAmong(services.db, sender, [request])
  const { rails } = services.settings
  if (request.quote) {
    const pricer = await services.market.pricer(sender.id, [request.quote.rail])
    const price = inlinePrice(pricer, request.quote, sender)
    return { priced: [await pricedTransferOf(id, request.quote.rail, price, request, pricer, { rails, saved })] }
  }
  const quote = await findQuote(services.db, request.quote_id ?? '')
  const maySpend = quote?.accountId === sender.id || (quote?.accountId === null && !isBound)
  if (!quote || !maySpend || !services.settings.corridors[quote.rail]) {
    throw fieldProblem('invalid_request', 'quote_id', 'There is no such quote for this account. Ask for a new one.')
  }
  if (quote.accountId === null && (await services.market.hasOwnPrices(sender.id, quote.rail))) {
    throw fieldProblem(
      'invalid_request',
      'quote_id',
      'This account has its own prices. Ask for a quote with its account_id.',
    )
  }
  await services.market.checkPartner(quote.rail)
  const { send, principal, fees, usdc, receive } = quote
  const priced = await pricedTransferOf(
    id,
    quote.rail,
    checkCurrency(sender, { send, principal, fees, usdc, receive }, 'quote_id'),
    request,
    await services.market.offer([quote.rail]),
    { rails, saved },
  )
  return { priced: [priced], quote }
}

/** A transfer as a client describes it, apart from its price. */
export interface TransferDetails {
  recipient?: GivenRecipient
  recipient_id?: string
  purpose?: Purpose | null
  source_of_funds?: SourceOfFunds | null
  reference?: string | null
  external_id?: string | null
  allow_duplicate?: boolean
  metadata?: Metadata | null
}

/** `field` is where the request names the send currency. */
function checkCurrency(account: Pick<Account, 'currency'>, price: Price, field: string): Price {
  if (price.send.currency === account.currency) return price
  const message = `The account holds ${account.currency}, not ${price.send.currency}. Quote in ${account.currency}.`
  throw fieldProblem('invalid_request', field, message)
}

async function pricedTransferOf(
  id: string,
  rail: RailName,
  price: Price,
  details: TransferDetails,
  offer: Offer,
  directory: Directory,
): Promise<PricedTransfer> {
  const payment = { rail, recipient: recipientOf(directory, rail, details), receive: price.receive }
  await offer.chooseOperators([payment])
  return {
    id,
    rail,
    price,
    recipient: offer.checkPayable(rail, payment.recipient, price.receive),
    reference: checkReference(directory.rails.get(rail), details.reference),
    ...labelsOf(details),
  }
}

/** What a transfer takes from its request unchecked. */
export const labelsOf = (
  details: TransferDetails,
): Pick<PricedTransfer, 'externalId' | 'allowDuplicate' | 'metadata' | 'purpose' | 'sourceOfFunds'> => ({
  externalId: details.external_id ?? null,
  allowDuplicate: details.allow_duplicate,
  metadata: details.metadata ?? null,
  purpose: details.purpose,
  sourceOfFunds: details.source_of_funds,
})
