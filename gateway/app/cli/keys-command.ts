import { Command, InvalidArgumentError } from 'commander'
import { dayMs } from '../../platform/calendar.ts'
import { type Role, roles } from '../../records/roles.ts'
import { type TargetOptions, userName, wholeNumber, withTargetOptions, words } from './options.ts'

type Options = TargetOptions & { json?: true }
type CreateOptions = Options & {
  role: Role[]
  name?: string
  account?: string
  requestsPerSecond?: number
  expiresInDays?: number
}

function addRole(text: string, earlier: Role[] = []): Role[] {
  const role = roles.find((each) => each === text.trim().toLowerCase())
  if (role) return [...earlier, role]
  throw new InvalidArgumentError(`Allowed choices are ${roles.join(', ')}. Repeat --role for several.`)
}

export const keysCommand = new Command('keys').description('create, list and revoke API keys')

const subcommand = (name: string, description: string): Command =>
  withTargetOptions(keysCommand.command(name).description(description)).option('--json', 'print one line of JSON')

subcommand('create', 'create a key, and show its secret once')
  .requiredOption('--role <role>', `what it may do, and may be repeated: ${roles.join(', ')}`, addRole)
  .option('--name <name>', 'who holds it, as the audit log will show (default: your user name)', words(100))
  .option('--account <id>', 'bind a client key to this one account', words(100))
  .option('--requests-per-second <number>', 'its limit in each process (default: 5000)', wholeNumber(1_000_000, 1))
  .option('--expires-in-days <number>', 'when it stops working (default: never)', wholeNumber(3_650, 1))
  .action(create)

subcommand('list', 'list all keys, without their secrets').action(list)

subcommand('revoke', 'revoke a key; every gateway refuses it within a second')
  .argument('<id>', 'the key’s id, as `keys list` shows it')
  .option('--reason <text>', 'why, for the audit log', words(1_000))
  .action(revoke)

async function create({
  role,
  name = userName(),
  account,
  requestsPerSecond,
  expiresInDays,
  ...options
}: CreateOptions): Promise<void> {
  const { withAdmin } = await import('./target/admin.ts')
  const expiresAt = expiresInDays === undefined ? undefined : new Date(Date.now() + expiresInDays * dayMs)
  const wanted = {
    name,
    roles: role,
    account_id: account,
    requests_per_second: requestsPerSecond,
    expires_at: expiresAt,
  }
  const key = await withAdmin(options, (admin) => admin.createKey(wanted))
  if (options.json) return console.log(JSON.stringify(key))
  // The secret is alone on stdout, so that `KEY=$(causeway keys create …)` works.
  console.error(`Created the ${key.roles.join('+')} key ${key.id} for ${name}. Its secret is shown this once:`)
  console.log(key.secret)
}

async function list(options: Options): Promise<void> {
  const { withAdmin } = await import('./target/admin.ts')
  const keys = await withAdmin(options, (admin) => admin.listKeys())
  if (options.json) return console.log(JSON.stringify({ data: keys }))
  if (keys.length === 0) return console.log('There are no keys. Make one with `causeway keys create --role operator`.')
  const rows = keys.map((key) => [
    key.id,
    key.roles.join('+'),
    key.name,
    key.account_id,
    key.created_at,
    key.revoked_at,
    key.expires_at,
    key.last_used_at,
  ])
  console.log(table(['ID', 'ROLE', 'NAME', 'ACCOUNT', 'CREATED', 'REVOKED', 'EXPIRES', 'USED'], rows))
}

async function revoke(id: string, options: Options & { reason?: string }): Promise<void> {
  if (!id.trim().startsWith('key_'))
    throw new Error('Give the key’s id, which begins with key_. `causeway keys list` shows it.')
  const { withAdmin } = await import('./target/admin.ts')
  const key = await withAdmin(options, (admin) => admin.revokeKey(id.trim(), options.reason))
  console.log(
    options.json ? JSON.stringify(key) : `The ${key.roles.join('+')} key ${key.id} of ${key.name} is revoked.`,
  )
}

/** Columns for the terminal, without borders, so that `grep` and `awk` can read them. */
export function table(headings: string[], rows: (string | null)[][]): string {
  const lines = [headings, ...rows.map((row) => row.map((cell) => cell ?? '-'))]
  const widths = headings.map((_, column) => lines.reduce((max, line) => Math.max(max, line[column]?.length ?? 0), 0))
  const aligned = lines.map((line) => line.map((cell, column) => cell.padEnd(widths[column] ?? 0)))
  return aligned.map((line) => line.join('  ').trimEnd()).join('\n')
}
