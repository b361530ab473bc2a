import { partnerOf } from '../../rails/index.ts'
import { railRules } from '../../rails/rules/all.ts'
import { accountOn } from './api.ts'

/** The sandbox's partner for each rail that tests have an account on. */
export const partnerByRail = Object.fromEntries(
  Object.keys(accountOn).map((name) => [name, partnerOf(railRules[name])]),
)
