import { desc, sql } from 'drizzle-orm'
import { primaryKey, text, timestamp } from 'drizzle-orm/pg-core'
import type { Database } from '../platform/database.ts'
import { gateway } from './schema.ts'

/**
 * Every address that any process was ever configured with for a partner, so that all processes book the partner's USDC
 * alike.
 */
export const partnerAddresses = gateway.table(
  'partner_address',
  {
    /** In lower case. */
    address: text().notNull(),
    partner: text().notNull(),
    configuredAt: timestamp('configured_at', { withTimezone: true }).notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.address, table.partner] })],
)

export async function recordPartnerAddresses(db: Database, partners: Record<string, string>): Promise<void> {
  const rows = Object.entries(partners).map(([partner, address]) => ({ partner, address: address.toLowerCase() }))
  const target = [partnerAddresses.address, partnerAddresses.partner]
  await db
    .insert(partnerAddresses)
    .values(rows.sort((a, b) => a.partner.localeCompare(b.partner)))
    .onConflictDoUpdate({ target, set: { configuredAt: sql`now()` } })
}

/** Gives the partners at an address, the latest first. One provider may be configured under several names. */
export async function readPartnerAddresses(db: Database): Promise<(address: string | null) => string[]> {
  const rows = await db
    .select()
    .from(partnerAddresses)
    .orderBy(desc(partnerAddresses.configuredAt), partnerAddresses.partner)
  return (address) => rows.filter((row) => row.address === address?.toLowerCase()).map(({ partner }) => partner)
}
