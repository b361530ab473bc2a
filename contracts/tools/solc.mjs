#!/usr/bin/env node
// Forge expects a native compiler. This answers its two calls with the one from npm.
import { text } from 'node:stream/consumers'
import solc from 'solc'

if (process.argv.includes('--version')) {
  console.log(`Version: ${solc.version().replace(/\.Emscripten.*/, '')}`)
} else {
  process.stdout.write(solc.compile(await text(process.stdin)))
}
