import { Command } from 'commander'
import { version } from '../../platform/version.ts'
import { bankCommand } from './bank-command.ts'
import { deployCommand } from './deploy-command.ts'
import { devCommand } from './dev-command.ts'
import { explain, Failure } from './failure.ts'
import { keysCommand } from './keys-command.ts'
import { localChainCommand } from './local-chain-command.ts'
import { railsCommand } from './rails-command.ts'
import { reconcileCommand } from './reconcile-command.ts'
import { restoredCommand } from './restored-command.ts'
import { sanctionsCommand } from './sanctions-command.ts'
import { migrateCommand, serveCommand } from './serve-command.ts'
import { vaultCommand } from './vault-command.ts'

/** Each command imports what it needs only when it runs, so that `--help` is quick. */
export const program = new Command('causeway')
  .description('A self-hosted gateway for cross-border payouts.')
  .version(version)
  .addCommand(devCommand)
  .addCommand(serveCommand)
  .addCommand(migrateCommand)
  .addCommand(deployCommand)
  .addCommand(vaultCommand)
  .addCommand(keysCommand)
  .addCommand(sanctionsCommand)
  .addCommand(railsCommand)
  .addCommand(bankCommand)
  .addCommand(reconcileCommand)
  .addCommand(restoredCommand)
  .addCommand(localChainCommand)

/** Runs one command, and gives its exit code. */
export async function run(args: string[]): Promise<number> {
  try {
    await program.parseAsync(args, { from: 'user' })
    return 0
  } catch (error) {
    const message = explain(error)
    if (message) console.error(message.replace(/^/gm, 'causeway: '))
    return error instanceof Failure ? error.exitCode : 1
  }
}
