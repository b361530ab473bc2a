import { networks } from '../chain/index.ts'
import type { Settings } from './settings.ts'

/** Basescan on a real network. Anvil has no Basescan, so there it is our own console. */
export function explorerUrl(
  { chain, publicUrl }: Settings,
  page: 'tx' | 'address' | 'block',
  id: string | number,
): string {
  const network = chain.isAnvil ? undefined : networks[chain.id as keyof typeof networks]
  return `${network?.explorerUrl ?? `${publicUrl}/console`}/${page}/${id}`
}
