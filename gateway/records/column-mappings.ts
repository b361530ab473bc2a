import { desc, eq } from 'drizzle-orm'
import { index, integer, jsonb, primaryKey, text, timestamp, uuid } from 'drizzle-orm/pg-core'
import type { RailName } from '../../rails/index.ts'
import type { Mapping } from '../payroll/columns.ts'
import type { Choices } from '../payroll/read-payroll.ts'
import type { Database } from '../platform/database.ts'
import { gateway } from './schema.ts'

/** What an account last chose for the payroll files with each header. */
export const columnMappings = gateway.table(
  'column_mapping',
  {
    account: integer().notNull(),
    header: uuid().notNull(),
    columns: jsonb().$type<Mapping>().notNull(),
    rail: text().$type<RailName>(),
    amountCurrency: text('amount_currency'),
    chosenAt: timestamp('chosen_at', { withTimezone: true }).notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.account, table.header] }), index().on(table.account, table.chosenAt)],
)

const headersMax = 1_000

/** For the headers that the account mapped last, by their keys. */
export async function readChoices(db: Database, account: number): Promise<Map<string, Choices>> {
  const rows = await db
    .select()
    .from(columnMappings)
    .where(eq(columnMappings.account, account))
    .orderBy(desc(columnMappings.chosenAt))
    .limit(headersMax)
  return new Map(rows.map((row) => [row.header.replaceAll('-', ''), row]))
}

export async function rememberChoices(
  tx: Database,
  account: number,
  { key: header, ...choices }: Choices & { key: string },
  chosenAt: Date,
): Promise<void> {
  await tx
    .insert(columnMappings)
    .values({ account, header, ...choices, chosenAt })
    .onConflictDoUpdate({ target: [columnMappings.account, columnMappings.header], set: { ...choices, chosenAt } })
}
