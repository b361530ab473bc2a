/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import { type Address, getAddress, isAddress, isAddressEqual } from 'viem'
import { balanceOf, type Currency, money } from '../../../../ledger/index.ts'
import { askNode, readTreasury } from '../../../operations/explorer/ask-node.ts'
import type { Services } from '../../../operations/services.ts'
import { overpayment, partnerFloat, receivable } from '../../../records/chart.ts'
import { listSettlements } from '../../../records/settlements.ts'
import { currenciesByPartner } from '../../../saga/settings.ts'
import type { ConsoleContext } from '../context.ts'
import { Card, Heading, Notice, Tile } from '../ui/blocks.tsx'
import { basescanLink, NodeDown, nameOf, SettlementTable } from '../ui/explorer.tsx'
import { page } from '../ui/page.tsx'
import { paged } from '../ui/table.tsx'
import { TreasuryCard } from '../ui/treasury.tsx'
import { Amount, LedgerAccount, usdc } from '../ui/values.tsx'
import { missing } from './error.tsx'

export async function addressPage(
  context: ConsoleContext,
  services: Pick<Services, 'db' | 'chain' | 'chart' | 'settings'>,
): Promise<Response> {
  const { db, settings } = services
  const given = context.req.param('id') ?? ''
  if (!isAddress(given, { strict: false })) throw missing('address')
  const address = getAddress(given)
  const isOurs = [settings.chain.vault, settings.chain.operator].some((ours) => isAddressEqual(ours, address))
  const isToken = isAddressEqual(settings.chain.usdc, address)
  const { rows, pager } = await paged(
    context,
    (range) => listSettlements(db, isOurs || isToken ? {} : { partnerAddress: address }, range),
    (settlement) => settlement.id,
  )
  const title = nameOf(settings, address) ?? 'Address'
  return page(
    context,
    { title, section: 'Explorer' },
    <>
      <Heading title={title} note={<span class="id whole">{address}</span>}>
        {basescanLink(settings, 'address', address)}
      </Heading>
      {isToken && <Notice tone="neutral" title="Every settlement is paid in this token." />}
      {isOurs ? <TreasuryCard treasury={await readTreasury(services)} /> : await holdings(services, address)}
      <Card title={isOurs || isToken ? 'Settlements' : 'Settlements to this address'}>
        <SettlementTable rows={rows} />
        {pager}
      </Card>
    </>,
  )
}

async function holdings(
  services: Pick<Services, 'db' | 'chain' | 'chart' | 'settings'>,
  address: Address,
): Promise<Child> {
  const held = await askNode(services.chain.usdcBalanceOf(address))
  const partners = Object.entries(services.settings.partners).filter(([, known]) => isAddressEqual(known, address))
  const booked = await Promise.all(partners.flatMap(([partner]) => partnerTiles(services, partner)))
  return (
    <>
      {held.kind === 'silent' && <NodeDown reason={held.reason} />}
      <div class="columns four">
        <Tile label="Holds" note="Read from the node just now">
          {held.kind === 'answered' ? <Amount of={usdc(held.value)} /> : 'Unknown'}
        </Tile>
        {booked}
      </div>
    </>
  )
}

function partnerTiles(
  { db, chart, settings }: Pick<Services, 'db' | 'chart' | 'settings'>,
  partner: string,
): Promise<Child>[] {
  async function tile(label: string, name: string, currency: Currency, sign = 1n): Promise<Child> {
    const balance = await balanceOf(db, chart(name, currency))
    return (
      <Tile label={label} note={<LedgerAccount name={name} currency={currency} />}>
        <Amount of={money(sign * balance, currency)} />
      </Tile>
    )
  }
  const routes = currenciesByPartner(settings).filter((route) => route.partner === partner)
  const currencies = [...new Set(routes.map(({ currency }) => currency))]
  return [
    ...currencies.map((currency) => tile('Has yet to pay out', partnerFloat(partner), currency)),
    tile('Owes us', receivable(partner), 'USDC'),
    tile('Has overpaid', overpayment(partner), 'USDC', -1n),
  ]
}
