import { memoryStore } from '../memory-store.ts'
import { callbackKeysFault, type Rail, type RailStore } from '../rail.ts'
import { type RailRules, withinCoverage } from '../rules.ts'
import { checks } from './checks.ts'
import { type CallbackOptions, openInbox } from './inbox.ts'
import { type CheckContext, optionalChecks } from './optional-checks.ts'
import { type PayoutBuilders, testNamePayouts } from './payouts.ts'
import { Probe, pacer, Skipped } from './probe.ts'

export interface CheckRailOptions {
  /** An adapter that points at a provider's sandbox. The suite makes fewer than forty payments. */
  rail: Rail
  rules: RailRules
  /** Required unless the rail is `simulated`, when the default is the sandbox's test names. */
  payouts?: PayoutBuilders
  /** How long to wait for one answer, for a payout to end, and for a statement line. The default is 10 seconds. */
  patienceMs?: number
  /** The same adapter, made a second time, as another process would. */
  twin?: Rail
  /** The same adapter, with credentials that the provider refuses. */
  unauthorized?: Rail
  /** Say that the provider sends callbacks, and how they get here. `{}` suits a provider on this machine. */
  callbacks?: CallbackOptions
  /** The default is an empty `memoryStore()`. */
  store?: RailStore
}

export interface CheckResult {
  name: string
  status: 'passed' | 'failed' | 'skipped'
  /** Why it failed or was skipped. */
  detail: string | null
}

export interface RailReport {
  /** No check failed. A skipped check proves nothing, so read those too. */
  ok: boolean
  checks: CheckResult[]
}

/** Checks that an adapter keeps the promises of `Rail`. It needs no test framework. */
export async function checkRail(settings: CheckRailOptions): Promise<RailReport> {
  const { rail, rules, payouts, patienceMs = 10_000, twin, unauthorized, callbacks, store = memoryStore() } = settings
  const fault = callbackKeysFault(rail)
  if (fault) throw new TypeError(fault)
  // The example accounts may be somebody's, so a rail that could move real money gets no default.
  const builders = payouts ?? (rail.simulated ? testNamePayouts(rules) : undefined)
  if (!builders)
    throw new TypeError("Give checkRail `payouts.paid`, which builds a payout that the provider's sandbox pays.")

  const { callbackUrl, openUrl, close } = await openInbox(rules.name, callbacks ?? {}, async (request) => {
    await context.intercept?.(request)
    probe.notifications.callback.push(await probe.readCallback(request))
  })
  const context: CheckContext = { twin, unauthorized, expectsCallbacks: callbacks !== undefined, openUrl }
  const options = { rail: rules.name, store, callbackUrl, nextRequest: pacer(rail), lastRestore: async () => undefined }
  const coverage = await rail.coverage?.({ ...options, signal: AbortSignal.timeout(patienceMs) }).catch(() => undefined)
  const probe = new Probe({ rail, rules: withinCoverage(rules, coverage), builders, patienceMs, options })
  const results: CheckResult[] = []
  try {
    await callbacks?.onListening?.(callbackUrl)
    for (const [name, check] of Object.entries<(typeof optionalChecks)[string]>({ ...checks, ...optionalChecks })) {
      results.push({ name, ...(await resultOf(check(probe, context))) })
    }
  } finally {
    close()
  }
  return { ok: results.every(({ status }) => status !== 'failed'), checks: results }
}

const resultOf = (check: Promise<void>): Promise<Omit<CheckResult, 'name'>> =>
  check.then(
    () => ({ status: 'passed', detail: null }),
    (error) => ({
      status: error instanceof Skipped ? 'skipped' : 'failed',
      detail: error instanceof Error ? error.message : String(error),
    }),
  )
