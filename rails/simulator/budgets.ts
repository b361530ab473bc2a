import { eq, sql } from 'drizzle-orm'
import { localDayOf } from '../calendar.ts'
import type { Payout } from '../rail.ts'
import type { RailRules } from '../rules.ts'
import type { Database, Provider, RailSnapshot } from './database.ts'
import { floatOf } from './habits.ts'
import { dailyTotals } from './schema.ts'

/** An amount counted against what one account may receive on one day, or against one filling of a float. */
interface Claim {
  payout: Payout
  budget: string
  amount: bigint
}

/** Adds the claims to their totals, and gives the totals that this takes past `amountMax`, as they were before. */
async function addToTotals(tx: Database, claims: Claim[], amountMax: bigint): Promise<Map<string, bigint>> {
  const added = new Map<string, bigint>()
  for (const { budget, amount } of claims) added.set(budget, (added.get(budget) ?? 0n) + amount)
  if (added.size === 0) return added
  const rows = await tx.execute<{ budget: string; amount: string }>(sql`
    with totals as (
      insert into simulator.daily_totals (allowance, amount)
      select unnest(${sql.param([...added.keys()])}::text[]), unnest(${sql.param([...added.values()])}::bigint[])
      on conflict (allowance) do update set amount = daily_totals.amount + excluded.amount
      returning allowance as budget, amount
    )
    select budget, amount from totals where amount > ${amountMax}`)
  return new Map(rows.map(({ budget, amount }) => [budget, BigInt(amount) - (added.get(budget) ?? 0n)]))
}

const release = (tx: Database, claims: Claim[], amountMax: bigint): Promise<unknown> =>
  addToTotals(
    tx,
    claims.map((claim) => ({ ...claim, amount: -claim.amount })),
    amountMax,
  )

/** Counts the claims that fit, in order, and gives the payouts of the rest. Most cohorts fit whole. */
async function claimWithin(tx: Database, claims: Claim[], amountMax: bigint): Promise<Payout[]> {
  const crowded = await addToTotals(tx, claims, amountMax)
  const refused: Claim[] = []
  for (const claim of claims) {
    const total = crowded.get(claim.budget)
    if (total === undefined) continue
    if (total + claim.amount > amountMax) refused.push(claim)
    else crowded.set(claim.budget, total + claim.amount)
  }
  await release(tx, refused, amountMax)
  return refused.map(({ payout }) => payout)
}

function dailyClaim(rules: RailRules, payout: Payout, atMs: number): Claim {
  const { day } = localDayOf(atMs, rules.dailyCap?.utcOffsetHours ?? 0)
  const account = rules.recipientFields.map(({ name }) => payout.recipient.account[name]).join(' ')
  return { payout, budget: `${rules.name} ${day} ${account}`, amount: payout.amount.amount }
}

/** Gives the payouts that would take an account past what it may receive today. */
export async function claimDailyCap({ db, rules, nowMs }: RailSnapshot, payouts: Payout[]): Promise<Payout[]> {
  if (!rules.dailyCap) return []
  const claims = payouts.map((payout) => dailyClaim(rules, payout, nowMs))
  return claimWithin(db, claims, rules.dailyCap.amountMax)
}

export async function releaseDailyCap(
  { db, rules }: RailSnapshot,
  claimed: { payout: Payout; atMs: number }[],
): Promise<void> {
  const claims = claimed.map(({ payout, atMs }) => dailyClaim(rules, payout, atMs))
  if (rules.dailyCap) await release(db, claims, rules.dailyCap.amountMax)
}

export function nextRefillAtMs({ habits }: Provider, atMs: number): number {
  const everyMs = Math.round(habits.floatRefillSeconds * 1_000)
  return (Math.floor(atMs / everyMs) + 1) * everyMs
}

const floatBudget = (snapshot: RailSnapshot): string =>
  `float ${snapshot.id} ${nextRefillAtMs(snapshot, snapshot.nowMs)}`

/** Gives the payouts that the float cannot cover. One larger than a whole float takes it all, or it could never be paid. */
export async function claimFloat(snapshot: RailSnapshot, payouts: Payout[]): Promise<Payout[]> {
  const { db, rules, habits } = snapshot
  if (habits.floatEur === null) return []
  const [float, budget] = [floatOf(rules, habits.floatEur), floatBudget(snapshot)]
  const claims = payouts.map((payout) => {
    const { amount } = payout.amount
    // biome-ignore lint/complexity/useMathMinMax: these are bigints.
    return { payout, budget, amount: amount < float ? amount : float }
  })
  return claimWithin(db, claims, float)
}

export async function floatLeft(snapshot: RailSnapshot): Promise<bigint> {
  const { db, rules, habits } = snapshot
  const [used] = await db
    .select()
    .from(dailyTotals)
    .where(eq(dailyTotals.budget, floatBudget(snapshot)))
  return floatOf(rules, habits.floatEur ?? 0) - (used?.amount ?? 0n)
}
