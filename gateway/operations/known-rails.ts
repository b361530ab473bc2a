import type { RailRules } from '../../rails/index.ts'
import { fieldProblem, type Problem } from '../platform/problem.ts'
import { offeredRails, type Settings } from '../saga/settings.ts'

export function railNotOffered(name: string, settings: Settings, field = 'rail'): Problem {
  const rules = settings.rails.find(name)
  const offered = offeredRails(settings).map((each) => each.name)
  const cause = rules ? `This gateway does not offer ${name}.` : 'There is no such rail.'
  const plain = rules ? `This gateway does not offer ${rules.title}.` : 'Choose one from the list.'
  return fieldProblem('invalid_request', field, `${cause} Use one of: ${offered.join(', ')}.`, plain)
}

/** For a rail that a request's field names. It need not have a corridor. */
export function knownRail(name: string, settings: Settings, field?: string): RailRules {
  const rules = settings.rails.find(name)
  if (rules) return rules
  throw railNotOffered(name, settings, field)
}
