import { Command } from 'commander'
import { type TargetOptions, withTargetOptions, words } from './options.ts'

export const restoredCommand = withTargetOptions(new Command('restored'))
  .description('say that the database was restored, so that the gateway halts until what was lost is repeated')
  .option('--reason <text>', 'which backup, for the audit log', words(1_000))
  .option('--secrets-lost', 'the old SECRETS_KEY is lost: delete the webhooks and all else that it encrypted')
  .addHelpText(
    'after',
    `Run it after every restore, before any gateway starts. The gateway notices a dump, a copy and a failover by
itself, but not a snapshot of the disk that is started within three minutes of being taken.`,
  )
  .action(async (options: TargetOptions & { reason?: string; secretsLost?: true }): Promise<void> => {
    const { declareRestored } = await import('./target/restored.ts')
    console.log((await declareRestored(options)).join('\n'))
  })
