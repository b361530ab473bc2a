import { stringify } from 'csv-stringify/sync'
import { type RailName, railRules } from '../../rails/index.ts'

/** Only the header: a sample row that someone forgot to delete would be paid. */
export function templateFor(rail: RailName): string {
  const { recipientFields, currency } = railRules[rail]
  const header = [
    'name',
    ...recipientFields.map(({ name }) => name),
    `amount (${currency})`,
    'reference',
    'external_id',
  ]
  return stringify([header], { bom: true, record_delimiter: 'windows' })
}
