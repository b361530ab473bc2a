import { Command } from 'commander'
import { type TargetOptions, withTargetOptions, words } from './options.ts'

type ImportOptions = TargetOptions & { allowSmaller?: string; json?: true }

export const sanctionsCommand = new Command('sanctions').description('manage the sanctions list')

withTargetOptions(sanctionsCommand.command('import'))
  .description('put OFAC’s list in force; running gateways use it at once')
  .argument('<dir>', 'a folder with sdn.csv, alt.csv and, if you have it, sdn_comments.csv')
  .option('--allow-smaller <reason>', 'accept a list that is much smaller than the one in force', words(1_000))
  .option('--json', 'print one line of JSON')
  .action(importFrom)

async function importFrom(dir: string, options: ImportOptions): Promise<void> {
  const { readOfacList } = await import('../../screening/ofac/read-list.ts')
  const { entries, warnings } = await readOfacList(dir)
  for (const warning of warnings) console.error(`warning: ${warning}`)

  const { withAdmin } = await import('./target/admin.ts')
  const list = await withAdmin(options, (admin) => admin.importList(entries, options.allowSmaller))
  if (options.json) return console.log(JSON.stringify(list))
  const state = list.unchanged ? 'was in force already' : 'is in force'
  console.log(`List ${list.version} ${state}: ${list.entries} entries, ${list.names} names.`)
}
