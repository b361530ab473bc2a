import { readFile } from 'node:fs/promises'
import { Command } from 'commander'
import { type TargetOptions, withTargetOptions } from './options.ts'

export const bankCommand = new Command('bank').description('bring in what the bank says')

withTargetOptions(bankCommand.command('import'))
  .description('import bank statements and match their entries; it books nothing')
  .argument('<file>', 'a camt.053 file')
  .option('--dry-run', 'check the file, and store nothing')
  .option('--json', 'print one line of JSON')
  .action(importFile)

async function importFile(path: string, options: TargetOptions & { dryRun?: true; json?: true }): Promise<void> {
  const file = await readFile(path)
  const { withAdmin } = await import('./target/admin.ts')
  const imported = await withAdmin(options, (admin) => admin.importStatements(file, Boolean(options.dryRun)))
  if (options.json) return console.log(JSON.stringify(imported))
  for (const {
    bank_account: account,
    last_day: day,
    closing,
    new_entries: fresh,
    is_new_account: isNew,
    warnings,
  } of imported.data) {
    console.log(`${account} closed at ${closing.amount} ${closing.currency} on ${day}. New entries: ${fresh}.`)
    if (isNew)
      console.error(`warning: This is the first statement of ${account}. Check that the account is the right one.`)
    for (const warning of warnings) console.error(`warning: ${warning}`)
  }
  if (options.dryRun) console.log('Nothing was stored.')
}
