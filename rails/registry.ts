import assert from 'node:assert/strict'
import type { RailName } from './rail.ts'
import { railRules } from './rules/all.ts'
import type { RailRules, RecipientField } from './rules.ts'

/** Every rail that a gateway knows, whether or not it has a corridor on it. */
export interface RailRegistry {
  all: readonly RailRules[]
  find(name: RailName): RailRules | undefined
  /** For a name that has been checked, or that a stored transfer has. */
  get(name: RailName): RailRules
  /** A rail that has left the configuration is shown by its name. */
  titleOf(name: RailName): string
  /** The recipient fields of all the rails, each name once, with the optional ones last. */
  fields: readonly RecipientField[]
  /** Those of them that say which account is paid, on any rail. */
  accountFields: readonly RecipientField[]
}

const eachNameOnce = (fields: RecipientField[]): RecipientField[] =>
  fields.filter((field, index) => fields.findIndex(({ name }) => name === field.name) === index)

/** One of the user's rails takes the place of a shipped one of its name, so that shipping a rail breaks nobody. */
export function createRegistry(own: readonly RailRules[] = []): RailRegistry {
  const byName = new Map([...Object.values(railRules), ...own].map((rules) => [rules.name, rules]))
  const all = [...byName.values()]
  const accountFields = eachNameOnce(all.flatMap((rules) => rules.recipientFields))
  return {
    all,
    find: (name) => byName.get(name),
    get: (name) => byName.get(name) ?? assert.fail(`The rail ${name} is not in this process’s configuration.`),
    titleOf: (name) => byName.get(name)?.title ?? name,
    fields: eachNameOnce([...accountFields, ...all.flatMap((rules) => rules.optionalFields)]),
    accountFields,
  }
}
