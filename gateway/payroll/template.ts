import { stringify } from 'csv-stringify/sync'
import type { RailRules } from '../../rails/index.ts'

/** Only the header: a sample row that someone forgot to delete would be paid. */
export function templateFor({ recipientFields, currency }: RailRules): string {
  const header = [
    'name',
    ...recipientFields.map(({ name }) => name),
    `amount (${currency})`,
    'reference',
    'external_id',
  ]
  return stringify([header], { bom: true, record_delimiter: 'windows' })
}
