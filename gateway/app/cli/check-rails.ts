import { z } from 'zod'
import { formatMoney, majorUnitOf, money } from '../../../ledger/money.ts'
import {
  checkRail,
  memoryStore,
  type PayoutBuilder,
  type Rail,
  type RailName,
  type RailRules,
  type RecipientAccount,
  type TestRecipients,
  withinCoverage,
} from '../../../rails/index.ts'
import { randomId } from '../../platform/ids.ts'
import { payoutKey } from '../../records/transfers/payout.ts'
import { routesOf } from '../../saga/settings.ts'
import { check, refuseIfAny } from '../config/faults.ts'
import { railNameFaults, registryOf } from '../config/rails.ts'
import { readConfigFile } from '../config/read-config.ts'
import { configSchema } from '../config/schema.ts'

export interface CheckOptions {
  config?: string
  rail?: string
  pay?: boolean
}

interface Configured {
  rail: RailName
  rules: RailRules
  adapter: Rail
}

const patienceMs = 60_000
/** Providers have minimums of their own, above their rail's. */
const testAmountMajorUnits = 100n

/** Says what it finds of each provider, and gives whether all is well. It needs no database and no chain. */
export async function checkRails(options: CheckOptions, say: (line: string) => void): Promise<boolean> {
  const configured = await configuredAdapters(options)
  const live = configured.filter(({ rail, adapter }) => options.pay && !adapter.testRecipients?.(rail))
  refuseIfAny(
    live.map(
      ({ rail, adapter }) =>
        `corridors.${rail}: ${adapter.name} is not set to a provider’s sandbox, so --pay might pay real money. Give it the sandbox’s host or key, or pick another corridor with --rail.`,
    ),
  )
  if (configured.length === 0) say('Every rail is simulated, so there is nothing to check.')

  let isWell = true
  for (const each of configured) {
    const { rail, adapter } = each
    const { ok, detail } = await checkAccess(each)
    say(`${ok ? 'ok' : 'FAILED'}  ${rail}  ${adapter.name}  ${detail}`)
    const recipients = ok && options.pay && adapter.testRecipients?.(rail)
    const isConformant = !recipients || (await checkPayments(each, recipients, say))
    isWell &&= ok && isConformant
  }
  return isWell
}

async function configuredAdapters({ config, rail: only }: CheckOptions): Promise<Configured[]> {
  const input = await readConfigFile(config)
  const { value, faults } = check(
    z.object({ rails: configSchema.shape.rails, corridors: configSchema.shape.corridors }),
    input,
  )
  refuseIfAny([...faults, ...railNameFaults(input)])
  const rails = registryOf(value ?? {})
  const corridors = Object.entries(value?.corridors ?? {})
  if (only !== undefined && !corridors.some(([rail]) => rail === only)) {
    throw new Error(`--rail: Give one of the corridors: ${corridors.map(([rail]) => rail).join(', ')}.`)
  }
  return corridors
    .filter(([rail]) => only === undefined || rail === only)
    .flatMap(([rail, corridor]) =>
      routesOf(corridor).flatMap(({ rail: adapter }) =>
        adapter === 'simulated' ? [] : { rail, rules: rails.get(rail), adapter },
      ),
    )
}

/** What `status` and `balance` throw may quote a credential, so it is not shown. */
async function checkAccess({ rail, adapter }: Configured): Promise<{ ok: boolean; detail: string }> {
  const options = { rail, store: memoryStore(), signal: AbortSignal.timeout(adapter.timeoutMs ?? patienceMs) }
  if (adapter.verify) {
    return adapter.verify(options).then(
      () => ({ ok: true, detail: 'It is ready.' }),
      (error: Error) => ({ ok: false, detail: error.message }),
    )
  }

  const answer = await adapter.status(payoutKey(randomId('tr'), 1), options).catch(() => undefined)
  if (!answer) return { ok: false, detail: 'It cannot be reached. Check its URL, and the network.' }
  const code = 'nativeCode' in answer && answer.nativeCode ? ` (${answer.nativeCode})` : ''
  if (answer.kind === 'unauthorized') return { ok: false, detail: `It refuses the credentials${code}.` }
  if (answer.kind !== 'not_found') {
    return { ok: false, detail: `Asked about a payout that was never made, it gave ${answer.kind}${code}.` }
  }

  const accepted = `It takes the credentials${adapter.testRecipients?.(rail) ? ', and is a sandbox' : ''}.`
  if (!adapter.balance) return { ok: true, detail: accepted }
  return adapter.balance(options).then(
    (balance) => ({ ok: true, detail: `${accepted} The balance is ${formatMoney(balance)}.` }),
    () => ({ ok: false, detail: `${accepted} Its balance cannot be read.` }),
  )
}

async function checkPayments(
  { rules, adapter }: Configured,
  { paid, rejected, pending }: TestRecipients,
  say: (line: string) => void,
): Promise<boolean> {
  const usual = testAmountMajorUnits * majorUnitOf(rules.currency)
  const coverage = await adapter.coverage?.({ rail: rules.name, store: memoryStore() }).catch(() => undefined)
  const amount = money(withinCoverage(withinCoverage(rules, coverage), { amountMin: usual }).amountMin, rules.currency)
  const to =
    (account: RecipientAccount): PayoutBuilder =>
    (payout) => ({ ...payout, amount, recipient: { ...payout.recipient, account } })
  const payouts = { paid: to(paid), rejected: rejected && to(rejected), pending: pending && to(pending) }
  const { ok, checks } = await checkRail({ rail: adapter, rules, payouts, patienceMs })
  for (const { name, status, detail } of checks) {
    say(`  ${status === 'failed' ? 'FAILED' : status}  ${name}${status === 'failed' ? `: ${detail}` : ''}`)
  }
  return ok
}
