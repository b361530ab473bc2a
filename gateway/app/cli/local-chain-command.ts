import { Command } from 'commander'
import { shutdownSignal, wholeNumber } from './options.ts'

export const localChainCommand = new Command('local-chain').description(
  'rehearse `deploy` and `serve` on an offline stand-in for Base',
)

localChainCommand
  .command('start')
  .description('run the chain until Ctrl-C, and print the environment for a rehearsal')
  .option('--port <number>', 'the port on loopback; 0 picks a free one', wholeNumber(65_535), 8545)
  .action(start)

localChainCommand
  .command('fund')
  .description('give a vault 1,000,000 play USDC, and its operator 10 play ETH, on the chain at RPC_URL')
  .argument('<vault>', 'the address that `causeway deploy` printed')
  .action(fund)

async function start({ port }: { port: number }): Promise<void> {
  const { startRehearsal } = await import('./rehearsal.ts')
  const { environment, stop, crashed } = await startRehearsal(port)
  const shutdown = shutdownSignal()
  console.error('The chain runs until Ctrl-C, and keeps nothing. Paste this into another terminal:\n')
  console.log(
    Object.entries(environment)
      .map(([name, value]) => `export ${name}=${value}`)
      .join('\n'),
  )
  await Promise.race([shutdown, crashed])
  await stop()
}

async function fund(vault: string): Promise<void> {
  const { fundRehearsal } = await import('./rehearsal.ts')
  await fundRehearsal(vault, process.env)
  console.log('The vault and its operator are funded.')
}
