// The configuration's own rails, and the settings that name a rail.

import { z } from 'zod'
import { createRegistry, type Rail, type RailRegistry, railDefinition, rulesFrom } from '../../../rails/index.ts'
import { isTakenHeading } from '../../payroll/columns.ts'
import { routesOf } from '../../saga/settings.ts'

const railName = z
  .string()
  .regex(/^[a-z][a-z0-9_]{1,39}$/, 'Name a rail with 2 to 40 small letters, digits and _, beginning with a letter.')
  .refine((name) => name !== 'all' && !(name in {}), 'This name has another meaning. Choose another.')

export const railsSchema = z.record(
  railName,
  railDefinition.superRefine(({ fields }, context) => {
    const index = fields.findIndex(({ name }) => isTakenHeading(name))
    const message = 'A payroll file’s column with this heading means something else. Choose another name.'
    if (index >= 0) context.addIssue({ code: 'custom', path: ['fields', index, 'name'], message })
  }),
)

export const registryOf = ({ rails = {} }: { rails?: z.output<typeof railsSchema> }): RailRegistry =>
  createRegistry(Object.entries(rails).map(([name, definition]) => rulesFrom(name, definition)))

const keys = z.record(z.string(), z.unknown()).catch({}).transform(Object.keys)
const route = z.object({ rail: z.unknown() }).partial().catch({})

/** It accepts any file, so that names are checked even when the file has other faults. */
const outline = z.object({
  rails: keys,
  closedDays: keys,
  simulator: z.object({ habitsByRail: keys }).catch({ habitsByRail: [] }),
  corridors: z
    .record(
      z.string(),
      z
        .object({ rail: z.unknown(), draining: z.array(route).catch([]) })
        .partial()
        .catch({}),
    )
    .catch({}),
})

/** Every setting that names a rail must name one that exists, and an adapter must be able to pay on its rail. */
export function railNameFaults(input: object): string[] {
  const { rails, closedDays, simulator, corridors } = outline.parse(input)
  const known = [...new Set([...createRegistry().all.map(({ name }) => name), ...rails])]
  const named = { corridors: Object.keys(corridors), closedDays, 'simulator.habitsByRail': simulator.habitsByRail }
  const unknown = Object.entries(named).flatMap(([setting, names]) =>
    names
      .filter((name) => !known.includes(name))
      .map(
        (name) =>
          `${setting}.${name}: There is no such rail. Define it under rails, or use one of: ${known.join(', ')}.`,
      ),
  )
  const unserved = Object.entries(corridors).flatMap(([name, corridor]) =>
    routesOf(corridor).flatMap(({ rail }) => {
      const adapter: Partial<Rail> = Object(rail)
      if (!known.includes(name) || !Array.isArray(adapter.rails) || adapter.rails.includes(name)) return []
      return `corridors.${name}.rail: ${adapter.name} pays only on ${new Intl.ListFormat('en-GB').format(adapter.rails)}.`
    }),
  )
  return [...unknown, ...unserved]
}
