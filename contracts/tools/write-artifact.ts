import { writeFileSync } from 'node:fs'
import { compileVault } from './compile-vault.ts'

const { abi, bytecode } = compileVault()

writeFileSync(
  new URL('../../chain/vault-artifact.ts', import.meta.url),
  `// Generated from contracts/SettlementVault.sol by \`npm run build:contracts\`. Do not edit.
import type { Hex } from 'viem'

export const vaultAbi = ${JSON.stringify(abi)} as const

export const vaultBytecode: Hex = '${bytecode}'
`,
)
