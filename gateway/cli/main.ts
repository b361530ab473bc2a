#!/usr/bin/env node
import { Command } from 'commander'
import { version } from '../version.ts'
import { devCommand } from './dev-command.ts'
import { explain } from './explain.ts'

const program = new Command('causeway')
  .description('A self-hosted gateway for cross-border payouts.')
  .version(version)
  .addCommand(devCommand)

try {
  await program.parseAsync()
} catch (error) {
  console.error(`causeway: ${explain(error)}`)
  process.exit(1)
}
