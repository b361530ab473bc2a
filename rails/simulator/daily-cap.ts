import { sql } from 'drizzle-orm'
import { dayMs, hourMs } from '../calendar.ts'
import type { Payout } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import type { Database } from './database.ts'

/** An amount counted against what one account may receive on one day. */
export interface Claim {
  key: string
  allowance: string
  amount: bigint
}

export function claimOf(rules: RailRules, { key, amount, recipient }: Payout, atMs: number): Claim {
  const day = Math.floor((atMs + (rules.dailyCap?.utcOffsetHours ?? 0) * hourMs) / dayMs)
  const account = rules.recipientFields.map(({ name }) => recipient.account[name]).join(' ')
  return { key, allowance: `${rules.name} ${day} ${account}`, amount: amount.amount }
}

/** Adds the claims to their totals, and gives the totals that this takes past `amountMax`, as they were before. */
async function addToTotals(tx: Database, claims: Claim[], amountMax: bigint): Promise<Map<string, bigint>> {
  const added = new Map<string, bigint>()
  for (const { allowance, amount } of claims) added.set(allowance, (added.get(allowance) ?? 0n) + amount)
  if (added.size === 0) return added
  const rows = await tx.execute<{ allowance: string; amount: string }>(sql`
    with totals as (
      insert into simulator.daily_totals (allowance, amount)
      select unnest(${sql.param([...added.keys()])}::text[]), unnest(${sql.param([...added.values()])}::bigint[])
      on conflict (allowance) do update set amount = daily_totals.amount + excluded.amount
      returning allowance, amount
    )
    select allowance, amount from totals where amount > ${amountMax}`)
  return new Map(rows.map(({ allowance, amount }) => [allowance, BigInt(amount) - (added.get(allowance) ?? 0n)]))
}

export async function releaseClaims(tx: Database, { dailyCap }: RailRules, claims: Claim[]): Promise<void> {
  const negated = claims.map((claim) => ({ ...claim, amount: -claim.amount }))
  if (dailyCap) await addToTotals(tx, negated, dailyCap.amountMax)
}

/** Counts the claims that fit under the cap, in order, and gives the keys of the rest. Most cohorts fit whole. */
export async function claimWithinCap(tx: Database, rules: RailRules, claims: Claim[]): Promise<Set<string>> {
  if (!rules.dailyCap) return new Set()
  const { amountMax } = rules.dailyCap
  const crowded = await addToTotals(tx, claims, amountMax)
  const refused: Claim[] = []
  for (const claim of claims) {
    const total = crowded.get(claim.allowance)
    if (total === undefined) continue
    if (total + claim.amount > amountMax) refused.push(claim)
    else crowded.set(claim.allowance, total + claim.amount)
  }
  await releaseClaims(tx, rules, refused)
  return new Set(refused.map(({ key }) => key))
}
