import { parse } from 'node:path'
import { Command } from 'commander'
import { formatOf, type ListFormat, listName } from '../../screening/lists/list-file.ts'
import { type TargetOptions, withTargetOptions, words } from './options.ts'

type ImportOptions = TargetOptions & { name?: string; allowSmaller?: string; json?: true }

export const sanctionsCommand = new Command('sanctions').description('manage the sanctions lists')

withTargetOptions(sanctionsCommand.command('import'))
  .description('put a list in force; running gateways use it at once')
  .argument(
    '<path>',
    'OFAC’s sdn.csv or cons_prim.csv, or their folder; the UN’s, the EU’s or the UK’s XML; or a CSV file of your own',
  )
  .option('--name <name>', 'the name of your own list (default: the file’s name)')
  .option('--allow-smaller <reason>', 'accept a list that is much smaller than the one in force', words(1_000))
  .option('--json', 'print one line of JSON')
  .action(importFrom)

function nameOf(format: ListFormat, path: string, given: string | undefined): string {
  const name = given ?? (format === 'own' ? parse(path).name.toLowerCase().replace(/\W+/g, '-') : format)
  if (!listName.pattern.test(name)) throw new Error(`${listName.rule} Give --name.`)
  if (formatOf(name) === format || formatOf(name) === 'own') return name
  throw new Error(`The name ${name} is kept for that publisher’s own files. Give this list another with --name.`)
}

async function importFrom(path: string, options: ImportOptions): Promise<void> {
  const { readList } = await import('../../screening/read-list.ts')
  const { format, entries, warnings } = await readList(path)
  const name = nameOf(format, path, options.name)
  for (const warning of warnings) console.error(`warning: ${warning}`)

  const { withAdmin } = await import('./target/admin.ts')
  const list = await withAdmin(options, (admin) => admin.importList(name, entries, options.allowSmaller))
  for (const warning of list.warnings) console.error(`warning: ${warning}`)
  if (options.json) return console.log(JSON.stringify(list))
  const state = list.unchanged ? 'was in force already' : 'is in force'
  console.log(
    `List ${list.version}${name === 'ofac' ? '' : ` (${name})`} ${state}: ${list.entries} entries, ${list.names} names.`,
  )
}
