import type { Rail } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import { checks } from './checks.ts'
import { type PayoutBuilders, testNamePayouts } from './payouts.ts'
import { createProbe, Skipped } from './probe.ts'

export interface CheckRailOptions {
  /** An adapter that points at a provider's sandbox. The suite makes fewer than twenty payments. */
  rail: Rail
  rules: RailRules
  /** Required unless the rail is `simulated`, when the default is the sandbox's test names. */
  payouts?: PayoutBuilders
  /** How long to wait for one answer, for a payout to end, and for a statement line. The default is 10 seconds. */
  patienceMs?: number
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
export async function checkRail({ rail, rules, payouts, patienceMs = 10_000 }: CheckRailOptions): Promise<RailReport> {
  // The example accounts may be somebody's, so a rail that could move real money gets no default.
  const builders = payouts ?? (rail.simulated ? testNamePayouts(rules) : undefined)
  if (!builders)
    throw new TypeError("Give checkRail `payouts.paid`, which builds a payout that the provider's sandbox pays.")
  const probe = createProbe(rail, rules, builders, patienceMs)
  const results: CheckResult[] = []
  for (const [name, check] of Object.entries(checks)) {
    try {
      await check(probe)
      results.push({ name, status: 'passed', detail: null })
    } catch (error) {
      const detail = error instanceof Error ? error.message : String(error)
      results.push({ name, status: error instanceof Skipped ? 'skipped' : 'failed', detail })
    }
  }
  return { ok: results.every(({ status }) => status !== 'failed'), checks: results }
}
