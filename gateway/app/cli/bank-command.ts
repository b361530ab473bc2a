import { readFile } from 'node:fs/promises'
import { basename } from 'node:path'
import { Command } from 'commander'
import { zipSync } from 'fflate'
import { type TargetOptions, withTargetOptions } from './options.ts'

export const bankCommand = new Command('bank').description('bring in what the bank says')

withTargetOptions(bankCommand.command('import'))
  .description('import bank statements and match their entries; it books nothing')
  .argument('<files...>', 'camt.053 files, or one zip of them; all are imported or none')
  .option('--dry-run', 'check the file, and store nothing')
  .option('--json', 'print one line of JSON')
  .action(importFiles)

/** The gateway takes one file, so several go as a zip. */
async function asOneFile(paths: string[]): Promise<Buffer> {
  const files = await Promise.all(paths.map((path) => readFile(path)))
  if (files.length === 1) return files[0] as Buffer
  const named = paths.map((path, at) => [`${at + 1}/${basename(path)}`, files[at]])
  return Buffer.from(zipSync(Object.fromEntries(named), { level: 1 }))
}

async function importFiles(paths: string[], options: TargetOptions & { dryRun?: true; json?: true }): Promise<void> {
  const file = await asOneFile(paths)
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
