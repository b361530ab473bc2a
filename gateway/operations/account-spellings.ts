import { keyOfAccount, type RailRules, type RecipientAccount } from '../../rails/index.ts'
import { fieldProblem } from '../platform/problem.ts'
import { railsUsed } from '../records/transfers/rails-used.ts'
import { offeredRails } from '../saga/settings.ts'
import { checkFieldsExist } from './recipients.ts'
import type { Services } from './services.ts'

/**
 * How rails would have stored an account that is given without its rail. A number in its national form may be valid in
 * several countries. It is then read for its `country`, or for the one country in use that takes it, and is otherwise refused.
 */
export async function spellingsOf(
  { db, settings }: Pick<Services, 'db' | 'settings'>,
  {
    name: _name,
    type: _type,
    birth_date: _birthDate,
    address: _address,
    country,
    ...given
  }: Record<string, string | undefined>,
): Promise<{ fields: RecipientAccount; spellings: RecipientAccount[] }> {
  const { rails } = settings
  checkFieldsExist(rails, Object.keys(given))
  const isOfAccount = (name: string): boolean => rails.accountFields.some((field) => field.name === name)
  const fields = Object.fromEntries(Object.entries(given).filter(([name]) => isOfAccount(name))) as RecipientAccount

  const [inCountry, typed] = [country?.trim().toUpperCase(), keyOfAccount(fields)]
  const isRespelled = (account: RecipientAccount): boolean => keyOfAccount(account) !== typed
  function readBy(some: readonly RailRules[], wanted = inCountry): RecipientAccount[] {
    const checks = some.map((rules) => rules.checkAccount(fields))
    const accounts = checks.flatMap((check) =>
      check.ok && (!wanted || check.country === wanted) ? [check.account] : [],
    )
    return [...new Map(accounts.map((account) => [keyOfAccount(account), account])).values()]
  }

  let spellings = readBy(rails.all)
  if (spellings.length === 0 && readBy(rails.all, '').some(isRespelled)) {
    const message = 'The account is not of this country. Give the country as two letters, such as KE.'
    throw fieldProblem('invalid_recipient', 'recipient.country', message)
  }
  if (spellings.filter(isRespelled).length > 1) {
    const used = readBy((await railsUsed(db)).map(({ rail }) => rails.get(rail)))
    spellings = used.length > 0 ? used : readBy(offeredRails(settings))
    if (spellings.length !== 1)
      throw fieldProblem('invalid_recipient', 'recipient', 'This could be in several countries. Add the country code.')
  }
  return { fields, spellings }
}
