import { expect, test } from 'vitest'
import { compileVault } from '../contracts/tools/compile-vault.ts'
import { vaultAbi, vaultBytecode } from './vault-artifact.ts'

test('the committed ABI and bytecode are what the source compiles to', () => {
  expect({ abi: vaultAbi, bytecode: vaultBytecode }, 'Run `npm run build:contracts`').toEqual(compileVault())
})
