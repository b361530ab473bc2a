import { keyOfAccount, type RailRules, type RecipientAccount } from '../../rails/index.ts'
import { fieldProblem } from '../platform/problem.ts'
import { findErasable, paidTo } from '../records/erasures.ts'
import { railsUsed } from '../records/transfers/rails-used.ts'
import { offeredRails } from '../saga/settings.ts'
import { checkFieldsExist } from './recipients.ts'
import type { Services } from './services.ts'

/**
 * How rails would have stored an account that is given without its rail. A number in its national form may be valid in
 * several countries. It is then read for its `country`, or as the one that has been paid, or for the one rail in use that takes it.
 */
export async function spellingsOf(
  { db, settings }: Pick<Services, 'db' | 'settings'>,
  { name: _name, type: _type, birth_date: _birthDate, country, ...given }: Record<string, string | undefined>,
): Promise<{ fields: RecipientAccount; spellings: RecipientAccount[] }> {
  const { rails } = settings
  checkFieldsExist(rails, Object.keys(given))
  const isOfAccount = (name: string): boolean =>
    rails.all.some(({ recipientFields }) => recipientFields.some((field) => field.name === name))
  const fields = Object.fromEntries(Object.entries(given).filter(([name]) => isOfAccount(name))) as RecipientAccount

  function readBy(some: readonly RailRules[]): RecipientAccount[] {
    const accounts = some
      .map((rules) => rules.checkAccount(fields))
      .flatMap((check) => (check.ok ? [check.account] : []))
    return [...new Map(accounts.map((account) => [keyOfAccount(account), account])).values()]
  }
  const isClear = (accounts: RecipientAccount[]): boolean =>
    accounts.filter((account) => keyOfAccount(account) !== keyOfAccount(fields)).length <= 1

  const inCountry = readBy(rails.all.filter((rules) => rules.country === country?.trim().toUpperCase()))
  const possible = inCountry.length > 0 ? inCountry : readBy(rails.all)
  if (isClear(possible)) return { fields, spellings: possible }
  const paid = new Set(
    (await findErasable(db, paidTo(possible))).map(({ recipient }) => keyOfAccount(recipient.account)),
  )
  const used = (await railsUsed(db)).map(({ rail }) => rails.get(rail))
  const likeliestFirst = [
    possible.filter((account) => paid.has(keyOfAccount(account))),
    readBy(used),
    readBy(offeredRails(settings)),
  ]
  const spellings = likeliestFirst.find(({ length }) => length > 0)
  if (spellings && isClear(spellings)) return { fields, spellings }
  throw fieldProblem('invalid_recipient', 'recipient', 'This could be in several countries. Add the country code.')
}
