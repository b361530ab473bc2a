#!/usr/bin/env node
import { run } from './run.ts'

const exitCode = await run(process.argv.slice(2))
// An adapter may hold sockets or timers open for ever, so leave as soon as the output is written.
process.stdout.write('', () => process.stderr.write('', () => process.exit(exitCode)))
