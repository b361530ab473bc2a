import { Command } from 'commander'
import type { ReconciliationJson } from '../../http/api/reconciliation.ts'
import type { Break, Reconciliation, Unchecked } from '../../records/reconciliation/break.ts'
import { explain, Failure } from './failure.ts'
import { configOption, withTargetOptions } from './options.ts'
import type { ReconcileOptions } from './target/reconcile.ts'

const foundBreaks = 1
const couldNotRun = 2

export const reconcileCommand = withTargetOptions(new Command('reconcile'))
  .description('compare the ledger with the chain and the rails')
  .addOption(configOption())
  .option('--fork-url <url>', 'the node that a stopped sandbox was forked from')
  .option('--full', 'read all history, not only what is new and a slice of the rest')
  .option('--json', 'print one line of JSON')
  .addHelpText(
    'after',
    `On DATABASE_URL it needs the same configuration and environment as \`serve\`.

Exit codes: 0 when all agrees, ${foundBreaks} on a break, ${couldNotRun} when it could not check everything.`,
  )
  // A mistyped option must not look like a break.
  .exitOverride(({ exitCode }) => {
    throw new Failure(exitCode && couldNotRun)
  })
  .action(run)

async function run({ json, ...options }: ReconcileOptions & { json?: true }): Promise<void> {
  const result = await import('./target/reconcile.ts')
    .then(({ reconcileTarget }) => reconcileTarget(options))
    .catch((error: unknown) => Promise.reject(new Failure(couldNotRun, explain(error))))
  const lines = [describe(result), ...result.unchecked.map(describeGap), ...result.bank.map(describeBank)]
  console.log(json ? JSON.stringify(result) : lines.join('\n'))
  if (!result.ok) throw new Failure(result.breaks.every(isUnreachable) ? couldNotRun : foundBreaks)
  // A routine run on a pruned node always meets old blocks that it cannot read, and that must not page anyone.
  if (result.unchecked.some(({ reason }) => result.full || reason === 'behind')) throw new Failure(couldNotRun)
}

const isUnreachable = ({ kind }: Break): boolean => kind === 'chain_unreachable' || kind === 'rail_unreachable'

const describeGap = ({ detail }: Unchecked): string => `Not checked: ${detail}`

const describeBank = ({ currency, last_day: day, difference }: ReconciliationJson['bank'][number]): string =>
  `The bank’s statements to ${day} differ from the books by ${difference.amount} ${currency}.`

function describe({ ok, breaks, breaks_omitted: omitted, block_number: block }: Reconciliation): string {
  if (ok && block === null) return 'No breaks: this gateway has not run yet.'
  if (ok) return `No breaks: the ledger agrees with the rails, and with the chain at block ${block}.`
  const count = breaks.length + omitted
  return [
    ...breaks.map(({ kind, transfer_id: transfer, detail }) => [kind, transfer, detail].filter(Boolean).join('  ')),
    `${count} ${count === 1 ? 'break' : 'breaks'}${omitted > 0 ? `, of which ${omitted} are not shown` : ''}.`,
  ].join('\n')
}
