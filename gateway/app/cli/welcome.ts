import type { MoneyJson } from '../../../ledger/index.ts'
import type { RailRules } from '../../../rails/index.ts'
import type { AccountJson } from '../../http/schemas/accounts.ts'
import type { Page } from '../../http/schemas/common.ts'
import type { TransferJson } from '../../http/schemas/transfers.ts'
import { offeredRails } from '../../saga/settings.ts'
import type { OpenSandbox } from '../sandbox/open-sandbox.ts'

const chains = {
  fork: 'a local fork of Base, with its real USDC contract',
  'stand-in': 'an offline stand-in for Base, running Circle’s USDC code',
}

const shown = ({ amount, currency }: MoneyJson): string => `${amount} ${currency}`

/** Sends the first transfer of a new sandbox through its own API, and says how to go on from there. */
export async function welcome({ url, keys, chain, dataDir, services: { settings } }: OpenSandbox): Promise<void> {
  async function api<Answer>(path: string, key?: string, body?: object): Promise<Answer> {
    const headers = {
      authorization: `Bearer ${keys.client}`,
      'content-type': 'application/json',
      'idempotency-key': key ?? '',
    }
    const response = await fetch(url + path, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) })
    const answer = (await response.json()) as Answer & { detail?: string }
    if (response.ok) return answer
    throw new Error(answer.detail)
  }

  const offered = offeredRails(settings)
  const isSimulated = ({ name }: RailRules): boolean => settings.corridors[name]?.rail.simulated === true
  const others = offered.every(isSimulated) ? '' : ', or are in their providers’ sandboxes'
  console.log(`\nThe chain is ${chains[chain.kind]}. The rails are simulated${others}.`)
  const { rates } = await api<{ rates: Record<string, number> }>('/v1/rates')
  const unpriced = offered.filter(({ currency }) => !rates[currency])
  for (const { name, currency } of unpriced)
    console.log(
      `${name} gives no quote until ${currency} has a rate. Give it a simulation.sampleRate, or PUT /v1/rates.`,
    )

  const ready = offered.find((rules) => isSimulated(rules) && !unpriced.includes(rules))
  const rail = ready ?? (offered[0] as RailRules)
  const recipient = {
    name: 'Amina Otieno',
    ...Object.fromEntries(rail.recipientFields.map(({ name, example }) => [name, example])),
  }
  const account = await api<AccountJson>('/v1/accounts', 'welcome', {
    name: 'Sandbox GmbH',
    country: 'DE',
    currency: 'EUR',
  })
  const order = (amount: string): object => ({
    account_id: account.id,
    quote: { rail: rail.name, send: { amount, currency: 'EUR' } },
    recipient,
  })
  const isNew = ready && (await api<Page<TransferJson>>('/v1/transfers?limit=1')).data.length === 0
  await api(`/v1/accounts/${account.id}/deposits`, 'welcome', { amount: '100000.00', currency: 'EUR' }).catch(() => {})
  const consoleLink = (query = ''): string => `${url}/console/sign-in?key=${keys.operator}${query}`
  async function sendFirst(): Promise<void> {
    console.log(`\nSending €1,000.00 by ${rail.title}`)
    const { id } = await api<TransferJson>('/v1/transfers', 'welcome', order('1000.00'))
    // A realistic provider may take minutes, and the links below should not wait for it.
    const isInstant = rail.instant && !settings.corridors[rail.name]?.rail.poll
    console.log(describe(await api<TransferJson>(`/v1/transfers/${id}?wait=${isInstant ? 60 : 2}`), rail))
    console.log(`\nFollow it from the ledger to the chain:\n${consoleLink(`&next=/console/transfers/${id}`)}`)
  }
  // A user's own rail may not take this amount, which is no reason to stop.
  if (isNew) await sendFirst().catch((error: Error) => console.log(`  It was refused. ${error.message}`))

  console.log(`
Send ${isNew ? 'another' : 'a transfer'}:

curl ${url}/v1/transfers \\
  -H 'Authorization: Bearer ${keys.client}' \\
  -H "Idempotency-Key: $(date +%s)-$RANDOM" -H 'Content-Type: application/json' \\
  -d '${JSON.stringify(order('25.00'))}'

  Console       ${consoleLink()}
  API           ${url}  (reference at ${url}/docs)
  Chain RPC     ${chain.rpcUrl}
  Client key    ${keys.client}
  Auditor key   ${keys.auditor}
  Approver key  ${keys.approver}
  Operator key  ${keys.operator}
  Data          ${dataDir}

Serving until Ctrl-C.`)
}

function describe(
  { id, status, send, principal, fees, receive, recipient, settlement, payout, failure, timeline }: TransferJson,
  { numberField }: RailRules,
): string {
  const done = {
    hold: `${shown(send)} held, and the rate locked`,
    screen: 'sender and recipient are clear',
    reserve: `${shown(principal)} principal; fees ${fees.corridor.amount} corridor, ${fees.network.amount} network, ${fees.fx_spread.amount} spread`,
    swap: `${shown(principal)} into ${settlement ? shown(settlement.amount) : 'USDC'}`,
    settle: `block ${settlement?.block_number}, transaction ${settlement?.tx_hash}`,
    payout: `${shown(receive)} to ${recipient[numberField]}, receipt ${payout?.receipt}`,
  }
  const lines = timeline.flatMap(({ step, event }) => {
    if (event === 'done') return `  ✓ ${step.padEnd(8)} ${done[step]}`
    if (event === 'refused') return `  ✗ ${step.padEnd(8)} ${failure?.message}`
    return event === 'undone' ? `  ↩ ${step.padEnd(8)} undone` : []
  })
  return [...lines, `  ${id} is ${status}`].join('\n')
}
