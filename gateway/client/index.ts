import { type BankCalls, bankCalls } from './bank.ts'
import { type BookCalls, bookCalls } from './books.ts'
import { type DraftCalls, draftCalls } from './drafts.ts'
import { type EventCalls, eventCalls } from './events.ts'
import { type OperationCalls, operationCalls } from './operations.ts'
import { type PaymentCalls, paymentCalls } from './payments.ts'
import { type SandboxCalls, sandboxCalls } from './sandbox.ts'
import { type ClientOptions, createSend } from './send.ts'

export type { CreateOptions, FollowedEvent, FollowOptions, Listing, RequestOptions } from './calls.ts'
export { CausewayConnectionError, CausewayError } from './errors.ts'
export type * from './types.ts'
export type { ClientOptions }

export interface Client extends PaymentCalls, DraftCalls, BookCalls, BankCalls, EventCalls, OperationCalls {
  sandbox: SandboxCalls
}

export function createClient(options: ClientOptions): Client {
  const send = createSend(options)
  return {
    ...paymentCalls(send),
    ...draftCalls(send),
    ...bookCalls(send),
    ...bankCalls(send),
    ...eventCalls(send),
    ...operationCalls(send),
    sandbox: sandboxCalls(send),
  }
}
