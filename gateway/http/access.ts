import type { Context } from 'hono'
import type { Caller } from '../operations/callers.ts'
import type { Services } from '../operations/services.ts'
import { fieldProblem, notFound, Problem } from '../platform/problem.ts'
import { type Account, findAccount, type Sender } from '../records/accounts.ts'
import { type CaseKind, complianceKinds } from '../records/cases.ts'
import { type Role, roles } from '../records/roles.ts'
import { type Access, type RoleGroup, rolesTo } from './permissions.ts'

/** What a route of the API or the console asks of a key. */
export interface RoutePolicy {
  access: Access
  method: string
  /** For a `post` that changes nothing. */
  readOnly?: true
}

const staff: Role[] = ['approver', 'compliance', 'treasury']

function admits(role: Role, { access, method, readOnly }: RoutePolicy): boolean {
  const reads = method === 'get' || readOnly === true
  if (role === 'operator' || role === 'auditor') return role === 'operator' || reads
  const isNamed = (name: Role | RoleGroup): boolean => (Array.isArray(access) ? access.includes(name) : access === name)
  if (role === 'client' && isNamed('account')) return true
  return isNamed(role) || (reads && staff.includes(role) && (isNamed('account') || isNamed('staff')))
}

export const rolesFor = (policy: RoutePolicy): Role[] => roles.filter((role) => admits(role, policy))

export const admitsBoundKeys = ({ access }: RoutePolicy): boolean => [access].flat().includes('account')

const isAdmitted = (caller: Caller, policy: RoutePolicy): boolean => caller.roles.some((role) => admits(role, policy))

export const mayRead = (caller: Caller, access: Access): boolean => isAdmitted(caller, { access, method: 'get' })

export const mayChange = (caller: Caller, access: Access): boolean => isAdmitted(caller, { access, method: 'post' })

/** Whether to offer the approval of what the key `madeBy` made. `requireSecondPerson` has the last word. */
export const mayApprove = (caller: Caller, access: Access, madeBy: string | null): boolean =>
  mayChange(caller, access) && caller.keyId !== madeBy

export const roleForCase = (kind: CaseKind): Role =>
  complianceKinds.includes(kind) ? rolesTo.decideReviews : rolesTo.decideMoneyCases

export const readersOfCase = (kind: CaseKind): Access => (complianceKinds.includes(kind) ? rolesTo.seeMatches : 'staff')

export const casesHiddenFrom = (caller: Caller): CaseKind[] =>
  mayRead(caller, rolesTo.seeMatches) ? [] : complianceKinds

export async function authenticate({ callers }: Pick<Services, 'callers'>, context: Context): Promise<Caller> {
  const [, secret] = /^Bearer +(\S{1,200})$/i.exec(context.req.header('authorization') ?? '') ?? []
  const caller = secret && (await callers.identify(secret))
  if (!caller)
    throw new Problem(
      'unauthorized',
      'Send an API key that is neither expired nor revoked, as the header `Authorization: Bearer KEY`.',
    )
  return caller
}

const either = new Intl.ListFormat('en-GB', { type: 'disjunction' })

export function authorize(caller: Caller, policy: RoutePolicy): void {
  if (!isAdmitted(caller, policy)) {
    const needed = either.format(rolesFor(policy))
    throw new Problem('forbidden', `This needs a key with the role ${needed}. Yours has ${caller.roles.join(', ')}.`)
  }
  if (caller.boundTo && !admitsBoundKeys(policy)) {
    throw new Problem('forbidden', 'This key is bound to one account, and can only quote, send and read for it.')
  }
}

/** Gives the thing, or throws `not_found`. To a bound key, another account's things look as if they did not exist. */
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
  throw fieldProblem(
    'invalid_request',
    'account_id',
    'There is no such account. Create it with POST /v1/accounts.',
    'There is no such account.',
  )
}
