import { Command } from 'commander'
import { configOption } from './options.ts'
import type { VaultOptions, VaultRequest } from './target/vault.ts'

const environment = `
Environment:
  RPC_URL            the chain's nodes
  OWNER_PRIVATE_KEY  signs an action. With --print it is not needed.

It needs no database and no running gateway.`

export const vaultCommand = new Command('vault')
  .description('show the settlement vault, and act as its owner')
  .addHelpText('after', environment)

const subcommand = (signature: string, description: string): Command =>
  vaultCommand
    .command(signature)
    .description(description)
    .addOption(configOption())
    .option('--data-dir <dir>', 'work on the sandbox that is running on this folder')
    .option('--json', 'print one line of JSON')

function action(signature: string, description: string): Command {
  const command = subcommand(signature, description)
    .option('--print', 'send nothing, and print the transaction for a multisig')
    .addHelpText('after', environment)
  return command.action(async () => {
    const { act } = await import('./target/vault.ts')
    console.log(await act(command.name() as VaultRequest, command.args[0] ?? '', command.opts()))
  })
}

subcommand('status', 'show its balance, limit, keys and partners').action(async (options: VaultOptions) => {
  const { status } = await import('./target/vault.ts')
  console.log(await status(options))
})
action('pause', 'stop all settlements')
action('unpause', 'let settlements go on')
action('set-partner <name-or-address>', 'list a partner').option('--delist', 'take it off the list instead')
action('set-operator <address>', 'replace the hot key, or with `none` leave none')
action('set-limit <usdc>', 'set the most that can be settled in a UTC day')
action('withdraw <usdc>', 'take out an amount, or `all`').option('--to <address>', 'where to (default: the owner)')
action('transfer-ownership <address>', 'offer the vault to a new owner')
action('accept-ownership', 'take the vault over, as the new owner')
