/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import type { Treasury } from '../../../operations/explorer/ask-node.ts'
import type { Comparison } from '../../../operations/explorer/transactions.ts'
import { Card, Notice } from './blocks.tsx'
import { Comparisons, NodeDown } from './explorer.tsx'
import { grouped, type Html } from './html.ts'
import { eth, usdc } from './values.tsx'

function compareTreasury({ booked, onChain }: Treasury): [vault: Comparison, gas: Comparison] {
  const found = onChain.kind === 'answered' ? onChain.value : undefined
  return [
    { name: 'USDC in the vault', chain: found && usdc(found.vaultUsdc), ledger: usdc(booked.vaultUsdc) },
    { name: 'ETH for gas', chain: found && eth(found.gasWei), ledger: eth(booked.gasWei) },
  ]
}

export function TreasuryCard({ treasury }: { treasury: Treasury }): Html {
  const { onChain, bookedBlock } = treasury
  const block = grouped(bookedBlock ?? 0)
  return (
    <>
      {onChain.kind === 'silent' && <NodeDown reason={onChain.reason} />}
      {onChain.kind === 'answered' && onChain.value.block !== bookedBlock && (
        <Notice tone="warn" title={`The node has no balances for block ${block}, which the books have reached.`}>
          Its newest are shown. It may be behind, may keep no old state, or may have lost that block.
        </Notice>
      )}
      <Card title="Treasury" aside={`Booked up to block ${block}`}>
        <Comparisons of="Figure" rows={compareTreasury(treasury)} />
      </Card>
    </>
  )
}
