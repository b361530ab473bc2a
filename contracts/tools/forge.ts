import { spawnSync } from 'node:child_process'
import { foundryBinary } from '../../chain/local/foundry-binary.ts'

const { status, error } = spawnSync(foundryBinary('forge'), process.argv.slice(2), { stdio: 'inherit' })
if (error) throw error
process.exitCode = status ?? 1
