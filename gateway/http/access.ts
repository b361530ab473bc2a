import type { Context } from 'hono'
import type { Caller } from '../operations/callers.ts'
import type { Services } from '../operations/services.ts'
import { fieldProblem, notFound, Problem } from '../platform/problem.ts'
import { type Account, findAccount, type Sender } from '../records/accounts.ts'

/**
 * Who may call a route, besides an operator, who may call all, and an auditor, who may call all that change nothing.
 * `account`: any client key; the handler keeps a bound one to its account. `client`: only an unbound one. `staff`: none.
 */
export type Access = 'account' | 'client' | 'staff'

export async function authenticate({ callers }: Pick<Services, 'callers'>, context: Context): Promise<Caller> {
  const [, secret] = /^Bearer +(\S{1,200})$/i.exec(context.req.header('authorization') ?? '') ?? []
  const caller = secret && (await callers.identify(secret))
  if (!caller) throw new Problem('unauthorized', 'Send a live API key, as the header `Authorization: Bearer KEY`.')
  callers.spend(caller)
  return caller
}

export function authorize(
  { role, boundTo }: Caller,
  { access, method, readOnly }: { access: Access; method: string; readOnly?: true },
): void {
  if (role === 'operator') return
  if (role === 'auditor') {
    if (method === 'get' || readOnly) return
    throw new Problem('forbidden', 'An auditor’s key can only read. Use a client’s or an operator’s.')
  }
  if (access === 'staff')
    throw new Problem('forbidden', 'A client’s key cannot do this. Use an operator’s, or an auditor’s to read.')
  if (access === 'client' && boundTo) {
    throw new Problem('forbidden', 'This key is bound to one account, and can only quote, send and read for it.')
  }
}

/** A bound key is told of another account's things only that they are not there. */
export function visible<Thing>(
  caller: Caller,
  name: string,
  thing: Thing | undefined,
  accountOf: (thing: Thing) => number,
): Thing {
  if (thing === undefined || (caller.boundTo && caller.boundTo.number !== accountOf(thing))) throw notFound(name)
  return thing
}

export const visibleAccount = async ({ db }: Pick<Services, 'db'>, caller: Caller, id: string): Promise<Account> =>
  visible(caller, 'account', await findAccount(db, id), (account) => account.number)

/** The account that a request wants to send from. */
export async function senderFor(
  { senders }: Pick<Services, 'senders'>,
  { boundTo }: Caller,
  id: string,
): Promise<Sender> {
  if (boundTo && boundTo.id !== id) throw new Problem('forbidden', `This key can send only from ${boundTo.id}.`)
  const sender = await senders(id)
  if (sender) return sender
  throw fieldProblem('invalid_request', 'account_id', 'There is no such account. Create it with POST /v1/accounts.')
}
