import type { Caller } from '../access/callers.ts'
import { type Account, findAccount, type Sender } from '../accounts/accounts.ts'
import type { Gateway } from '../gateway.ts'
import { fieldProblem, notFound, Problem } from '../problem.ts'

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

export const visibleAccount = async ({ db }: Gateway, caller: Caller, id: string): Promise<Account> =>
  visible(caller, 'account', await findAccount(db, id), (account) => account.number)

/** The account that a request wants to send from. */
export async function senderFor({ senders }: Gateway, { boundTo }: Caller, id: string): Promise<Sender> {
  if (boundTo && boundTo.id !== id) throw new Problem('forbidden', `This key can send only from ${boundTo.id}.`)
  const sender = await senders(id)
  if (sender) return sender
  throw fieldProblem('invalid_request', 'account_id', 'There is no such account. Create it with POST /v1/accounts.')
}
