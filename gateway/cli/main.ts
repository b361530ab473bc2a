#!/usr/bin/env node
import { Command } from 'commander'
import { version } from '../version.ts'
import { deployCommand } from './deploy-command.ts'
import { devCommand } from './dev-command.ts'
import { explain } from './explain.ts'
import { keysCommand } from './keys-command.ts'
import { migrateCommand } from './migrate-command.ts'
import { sanctionsCommand } from './sanctions-command.ts'
import { serveCommand } from './serve-command.ts'

const program = new Command('causeway').description('A self-hosted gateway for cross-border payouts.').version(version)
for (const command of [devCommand, serveCommand, migrateCommand, deployCommand, keysCommand, sanctionsCommand]) {
  program.addCommand(command)
}

try {
  await program.parseAsync()
} catch (error) {
  console.error(explain(error).replace(/^/gm, 'causeway: '))
  process.exitCode = 1
}
// An adapter may hold sockets or timers open for ever, so leave as soon as the output is written.
process.stdout.write('', () => process.stderr.write('', () => process.exit()))
