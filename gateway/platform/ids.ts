import { hash, randomBytes } from 'node:crypto'
import { customType } from 'drizzle-orm/pg-core'

export type IdPrefix =
  'acct' | 'tr' | 'batch' | 'draft' | 'quote' | 'dep' | 'wd' | 'key' | 'wh' | 'adj' | 'trade' | 'stmt' | 'entry'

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
