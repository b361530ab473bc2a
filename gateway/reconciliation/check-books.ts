import { type SQL, sql } from 'drizzle-orm'
import { type Currency, findDrift } from '../../ledger/index.ts'
import { receivable } from '../chart.ts'
import type { Database } from '../database/connect.ts'
import { idFromUuid } from '../ids.ts'
import { amounts, type BreakKind, breaksPerKindMax, type Report } from './break.ts'
import { debtClaims, holdClaims, isOwedAccount, isTransitAccount, owedClaims, transitClaims } from './claims.ts'

type Gap = { id: string | null; name: string; currency: Currency; expected: string; actual: string }

const drifts = {
  balance: 'has a stored balance that is not the sum of its entries',
  movements: 'has a statement index that does not add up to its entries',
  held: 'has a held amount that is not the sum of its holds',
}

const holds = sql`select subject, name, currency, amount from ledger.hold join ledger.account on id = account`

const debts = sql`
  select sequence, ${receivable('')} || r.partner, 'USDC', r.usdc
  from gateway.receivable r left join gateway.transfer t on t.id = r.transfer_id`

const balancesOf = (accounts: SQL): SQL =>
  sql`select null::bigint, name, currency, balance from ledger.balance where ${accounts}`

const entriesOf = (accounts: SQL): SQL => sql`
  select subject, name, currency, amount
  from (select subject, unnest(accounts) as id, unnest(amounts) as amount from ledger.journal) entry
  join ledger.account using (id) where ${accounts}`

const inTotal = (claims: SQL): SQL => sql`select null::bigint, name, currency, amount from (${claims}) claim`

/** The ledger against the transfers, and against itself. */
export async function checkBooks(db: Database, report: Report): Promise<void> {
  async function compare(
    kind: BreakKind,
    claimed: SQL,
    found: SQL,
    describe: (account: string) => string,
  ): Promise<void> {
    for (const { id, name, currency, expected, actual } of await findGaps(db, claimed, found)) {
      const [transferId, about] = [id && idFromUuid('tr', id), `${name} ${currency}`]
      report({ kind, transferId, about, detail: describe(name), amounts: amounts(currency, expected, actual) })
    }
  }

  // Adding up each transfer's entries is slow, so it is done only to find out whose a difference is.
  if ((await findGaps(db, inTotal(transitClaims), balancesOf(isTransitAccount))).length > 0) {
    const describe = (account: string): string => `${account} does not hold what open transfers have left there.`
    await compare('transit_balance', transitClaims, entriesOf(isTransitAccount), describe)
  }
  await compare('hold', holdClaims, holds, (account) => `The hold on ${account} is not what the transfer needs now.`)
  await compare('receivable', debtClaims, debts, (account) => `The debt in ${account} is not the transfer’s USDC.`)
  await compare(
    'receivable',
    owedClaims,
    balancesOf(isOwedAccount),
    (account) => `${account} is not the sum of its items.`,
  )

  for (const { account, of, stored, actual } of await findDrift(db)) {
    const detail = `${account} ${drifts[of]}.`
    const about = `${account} ${stored.currency} ${of}`
    report({ kind: 'stored_balance', about, detail, amounts: { expected: actual, actual: stored } })
  }
}

/** Compares two sets of (sequence, name, currency, amount). It is one statement, so both are seen at one moment. */
function findGaps(db: Database, claimed: SQL, found: SQL): Promise<Gap[]> {
  return db.execute<Gap>(sql`
    select (select id from gateway.transfer t where t.sequence = sides.sequence), name, currency,
      sum(expected) as expected, sum(actual) as actual
    from (
      select sequence, name, currency, amount as expected, 0 as actual
      from (${claimed}) claimed(sequence, name, currency, amount)
      union all
      select sequence, name, currency, 0, amount from (${found}) found(sequence, name, currency, amount)
    ) sides
    group by sequence, name, currency having sum(expected) <> sum(actual)
    order by sequence, name, currency limit ${breaksPerKindMax + 1}`)
}
