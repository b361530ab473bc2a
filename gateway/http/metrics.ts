import { collectDefaultMetrics, Gauge, Registry } from 'prom-client'
import { formatAmount, type Money } from '../../ledger/index.ts'
import type { ProviderBalance } from '../operations/provider-balances.ts'
import type { Checks } from '../operations/readiness.ts'
import { decisionsByKind } from '../records/cases.ts'
import { type Figures, openStatuses } from '../records/reports/figures.ts'
import { statuses } from '../records/transfers/transfer.ts'

export const metricsContentType = Registry.PROMETHEUS_CONTENT_TYPE

/** Node's own metrics. Their observers cannot be stopped, so call this once, when the metrics are first asked for. */
export function observeProcess(): Registry {
  const register = new Registry()
  collectDefaultMetrics({ register })
  return register
}

/** Without `figures`, their gauges are left out, because an old value would hide that the database is down. */
export function renderMetrics(
  ofProcess: Registry,
  checks: Checks,
  figures: Figures | undefined,
  balances: ProviderBalance[],
): Promise<string> {
  const registry = Registry.merge([ofProcess])

  function gaugeBy(label: string, keys: readonly string[], name: string, help: string, values: object): void {
    const gauge = new Gauge({ name, help, labelNames: [label], registers: [registry] })
    const given = new Map(Object.entries(values))
    for (const key of keys) gauge.set({ [label]: key }, Number(given.get(key) ?? 0))
  }
  const gaugeOf = (name: string, help: string, value: Money | number): void =>
    new Gauge({ name, help, registers: [registry] }).set(
      typeof value === 'number' ? value : Number(formatAmount(value)),
    )

  gaugeBy('check', Object.keys(checks), 'causeway_ready', 'Whether each check of /ready passes.', checks)
  if (figures) {
    const { transfers, oldestAgeSeconds, openCases } = figures
    gaugeBy('status', statuses, 'causeway_transfers', 'Transfers with each status.', transfers)
    gaugeBy(
      'status',
      openStatuses,
      'causeway_oldest_open_transfer_age_seconds',
      'Time since acceptance.',
      oldestAgeSeconds,
    )
    gaugeBy('kind', Object.keys(decisionsByKind), 'causeway_open_cases', 'Cases that wait for a person.', openCases)
    const { pending, oldestAgeSeconds: waitedSeconds } = figures.webhooks
    gaugeOf('causeway_webhook_pending', 'Deliveries not yet made, counting up to 10,000 for each endpoint.', pending)
    gaugeOf('causeway_oldest_pending_webhook_age_seconds', 'Time since it was first due.', waitedSeconds)
    gaugeOf('causeway_vault_usdc', 'USDC in the vault, as booked.', figures.usdc)
    gaugeOf('causeway_vault_available_usdc', 'USDC in the vault that no transfer holds.', figures.usdcAvailable)
    gaugeOf('causeway_gas_eth', 'ETH in the operator wallet, as booked.', figures.gas)
  }
  const held = new Gauge({
    name: 'causeway_provider_balance',
    help: 'What each provider says that we hold with it, up to five minutes ago.',
    labelNames: ['provider', 'rail', 'currency'],
    registers: [registry],
  })
  for (const { provider, rail, balance } of balances) {
    held.set({ provider, rail, currency: balance.currency }, Number(formatAmount(balance)))
  }
  return registry.metrics()
}
