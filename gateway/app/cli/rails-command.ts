import { setTimeout as sleep } from 'node:timers/promises'
import { Command, InvalidArgumentError } from 'commander'

import type { CheckOptions } from './check-rails.ts'
import { Failure } from './failure.ts'
import { configOption, shutdownSignal, wholeNumber } from './options.ts'

export const railsCommand = new Command('rails').description('try the providers that pay out')

railsCommand
  .command('check')
  .description('test each configured provider’s credentials, and pay nobody')
  .addOption(configOption())
  .option('--rail <name>', 'check this corridor alone')
  .option('--pay', 'also run the conformance suite, which pays; it refuses any but a provider’s sandbox')
  .action(async (options: CheckOptions) => {
    const { checkRails } = await import('./check-rails.ts')
    if (!(await checkRails(options, console.log))) throw new Failure(1)
  })

const standIn = railsCommand.command('stand-in').description('imitate a provider on this machine, until Ctrl-C')

const servers = [
  ['pawapay', 'startPawapayStandIn', 4101],
  ['paystack', 'startPaystackStandIn', 4102],
] as const

for (const [name, start, portDefault] of servers) {
  standIn
    .command(name)
    .description(`serve ${name}’s API, and print the environment for it`)
    .option('--port <number>', 'the port on loopback; 0 picks a free one', wholeNumber(65_535), portDefault)
    .option('--callback-url <url>', 'where to send callbacks', webUrl)
    .action(async (options: { port: number; callbackUrl?: string }) => {
      const running = await (await import('../../../rails/index.ts'))[start](options)
      const shutdown = shutdownSignal()
      const secrets =
        'token' in running
          ? [`TOKEN=${running.token}`]
          : Object.entries(running.accounts).map(
              ([country, { secretKey }]) =>
                `${secretKey === running.secretKey ? '' : `${country}_`}SECRET_KEY=${secretKey}`,
            )
      console.error('The stand-in runs until Ctrl-C, and keeps nothing. Paste this into another terminal:\n')
      for (const line of [`URL=${running.url}`, ...secrets]) console.log(`export ${name.toUpperCase()}_${line}`)
      await shutdown
      await running.stop()
    })
}

standIn
  .command('bank')
  .description('take files from an outbox, and answer in an inbox')
  .requiredOption('--outbox <dir>', 'as given to sepaFiles')
  .requiredOption('--inbox <dir>', 'as given to sepaFiles')
  .action(async (folders: { outbox: string; inbox: string }) => {
    const { createBankStandIn } = await import('../../../rails/index.ts')
    const bank = createBankStandIn(folders)
    const shutdown = shutdownSignal().then(() => true)
    await bank.work()
    console.log('The bank runs until Ctrl-C, and keeps nothing.')
    while (!(await Promise.race([shutdown, sleep(1_000, false)]))) await bank.work()
  })

function webUrl(text: string): string {
  if (URL.canParse(text) && /^https?:/.test(text)) return text
  throw new InvalidArgumentError('Give a URL such as http://127.0.0.1:4000/rails/RAIL/callback.')
}
