import { hash, randomBytes } from 'node:crypto'
import { customType } from 'drizzle-orm/pg-core'

export type IdPrefix =
  'acct' | 'tr' | 'batch' | 'draft' | 'quote' | 'dep' | 'wd' | 'key' | 'wh' | 'adj' | 'trade' | 'stmt' | 'entry' | 'rcp'

export const randomId = (prefix: IdPrefix): string => `${prefix}_${randomBytes(16).toString('hex')}`

/** The same parts always give the same id, so a repeated request names the same thing, even in a restored database. */
export const derivedId = (prefix: IdPrefix, ...parts: (string | number)[]): string =>
  `${prefix}_${hash('sha256', JSON.stringify(parts)).slice(0, 32)}`

export const isId = (prefix: IdPrefix, text: string): boolean =>
  text.startsWith(`${prefix}_`) && /^[0-9a-f]{32}$/.test(text.slice(prefix.length + 1))

/** The 16 bytes of an id, as Postgres reads a uuid. */
export const idDigits = (id: string): string => id.slice(-32)

export const idFromUuid = (prefix: IdPrefix, uuid: string): string => `${prefix}_${uuid.replaceAll('-', '')}`

/** A column that holds an id in 16 bytes. */
export const idColumn = (prefix: IdPrefix): ReturnType<typeof customType<{ data: string; driverData: string }>> =>
  customType<{ data: string; driverData: string }>({
    dataType: () => 'uuid',
    toDriver: idDigits,
    fromDriver: (uuid) => idFromUuid(prefix, uuid),
  })

/** The ids of things that may be repeated on purpose, such as a month's wages: the first's, the second's, and so on. */
export type Series = (place: number) => string

/** For each series, the place after the last id that is used. It doubles and then halves, for all of them at once. */
export async function nextPlaces(
  all: Series[],
  usedAmong: (ids: string[]) => Promise<Pick<Set<string>, 'has'>>,
): Promise<number[]> {
  const searches = all.map((idAt) => ({ idAt, low: 0, free: Number.POSITIVE_INFINITY }))
  for (let open = searches; open.length > 0; open = open.filter(({ low, free }) => low < free)) {
    const probes = open.map((search) => {
      const { idAt, low, free } = search
      const place = Number.isFinite(free) ? (low + free) >> 1 : 2 * low
      return { search, place, id: idAt(place) }
    })
    const used = await usedAmong(probes.map(({ id }) => id))
    for (const { search, place, id } of probes) {
      if (used.has(id)) search.low = place + 1
      else search.free = place
    }
  }
  return searches.map(({ free }) => free)
}
