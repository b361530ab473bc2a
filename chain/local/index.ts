export type { LocalChain, LocalChainOptions } from './local-chain.ts'
export { type Anvil, type AnvilOptions, startAnvil } from './start-anvil.ts'
export { readLocalVault, startLocalChain } from './start-local-chain.ts'
export { installUsdc, mintUsdc } from './usdc.ts'
