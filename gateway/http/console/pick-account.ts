// Finds the customer or the ledger account that a person has named in a form.
import { accountPrefixesIn, depositReferenceOf } from '../../operations/bank/deposit-reference.ts'
import type { Database } from '../../platform/database.ts'
import { fieldProblem } from '../../platform/problem.ts'
import { type Account, findAccount, listAccounts } from '../../records/accounts.ts'
import { customerAccount } from '../../records/chart.ts'
import { houseAccountNames } from '../../records/journals.ts'
import { spellingsOf } from '../../records/loose-text.ts'
import { idsLike, searchAccounts } from '../../records/search.ts'
import { inWords } from './ui/html.ts'

/** Only the newest customers are suggested. An older one is found by typing its name. */
const suggestedMax = 200
const [candidatesMax, namesakesShownMax] = [50, 5]

/** The deposit reference tells namesakes apart, and is what the customer and the bank know the account by. */
const labelOf = ({ id, name, currency }: Account): string => `${name} · ${currency} · ${depositReferenceOf(id)}`

export const customerSuggestions = async (db: Database): Promise<string[]> =>
  (await listAccounts(db, {}, { limit: suggestedMax })).filter(({ erasedAt }) => !erasedAt).map(labelOf)

interface Wanted {
  /** The form's name for the field. */
  field: string
  currency?: string
  /** Accepts part of a name. Set this only where the next page shows who was found before anything is done. */
  mayBePart?: boolean
}

/** The customer that a suggestion, an id, a deposit reference, an external id or a whole name means. */
export async function pickCustomer(
  db: Database,
  typed: string,
  { field, currency, mayBePart }: Wanted,
): Promise<Account> {
  const text = typed
    .replace(/\p{Control}/gu, ' ')
    .trim()
    .slice(0, 400)
  // The deposit reference is read only from the end of a suggestion, since a name could hold text that looks like one.
  const [prefix] = accountPrefixesIn(/(?:^|· )(RF[\da-z ]+)$/i.exec(text)?.[1] ?? '')
  const id = prefix ? (await idsLike(db, prefix, '')).find((each) => each.startsWith('acct_')) : text
  const byId = await findAccount(db, id ?? '')
  if (byId) return byId

  const found = text ? await searchAccounts(db, text, candidatesMax) : []
  const spellings = spellingsOf(text)
  const whole = found.filter(
    ({ name, externalId }) => spellingsOf(name).some((each) => spellings.includes(each)) || externalId === text,
  )
  const named = whole.length === 0 && mayBePart ? found : whole
  const inCurrency = named.filter((account) => account.currency === currency)
  const [account, namesake] = inCurrency.length > 0 ? inCurrency : named
  if (account && !namesake && found.length < candidatesMax) return account
  const offered = (named.length > 0 ? named : found).slice(0, namesakesShownMax).map(labelOf).join('; ')
  const cause = account ? 'Several accounts have such a name.' : 'No account has this name or id.'
  throw fieldProblem(
    'invalid_request',
    field,
    offered ? `${cause} Give one of these, or its reference: ${offered}.` : cause,
  )
}

const kinds: Record<string, string> = { assets: 'asset', liabilities: 'liability', expenses: 'expense' }

/** `liabilities:partner-charges:acme` as `Partner charges, acme (liability)`. */
function titleOf(path: string): string {
  const [kind = '', name = '', ...whose] = path.split(':')
  return `${[inWords(name.replaceAll('-', ' ')).replace('Fx', 'FX'), ...whose].join(', ')} (${kinds[kind] ?? kind})`
}

export const ledgerSuggestions = async (db: Database): Promise<string[]> =>
  (await houseAccountNames(db)).map(titleOf).concat(await customerSuggestions(db))

/** The path in the ledger of one of the gateway's own accounts, or of a customer's. A typed path is taken as it is. */
export async function pickLedgerAccount(db: Database, typed: string, wanted: Wanted): Promise<string> {
  const text = typed.trim()
  if (/^(assets|liabilities|equity|revenue|expenses):/.test(text)) return text
  const isMeant = (title: string): boolean =>
    [title, title.replace(/ \(\w+\)$/, '')].some((each) => each.toLowerCase() === text.toLowerCase())
  const [path, other] = (await houseAccountNames(db)).filter((each) => isMeant(titleOf(each)))
  if (path && other)
    throw fieldProblem('invalid_request', wanted.field, `Say which: ${titleOf(path)} or ${titleOf(other)}.`)
  if (path) return path
  const { id, currency } = await pickCustomer(db, text, wanted)
  if (wanted.currency && currency !== wanted.currency)
    throw fieldProblem('invalid_request', wanted.field, `That account holds ${currency}, and not ${wanted.currency}.`)
  return customerAccount(id)
}
