import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import type { Abi, Hex } from 'viem'
import { foundryBinary } from '../../chain/local/foundry-binary.ts'

const root = new URL('../../', import.meta.url)

export function compileVault(): { abi: Abi; bytecode: Hex } {
  execFileSync(foundryBinary('forge'), ['build', 'contracts/SettlementVault.sol'], { cwd: root })
  const output = new URL('.forge/out/SettlementVault.sol/SettlementVault.json', root)
  const { abi, bytecode } = JSON.parse(readFileSync(output, 'utf8'))
  return { abi, bytecode: bytecode.object }
}
