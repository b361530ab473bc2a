// A clerk, a backend and a bank reach the same money by every route, in seeded orders. MODEL_RUNS and MODEL_SEED widen the search.
import fc from 'fast-check'
import { beforeAll, describe, expect, test } from 'vitest'
import { useFaultRig } from '../faults/rig.ts'
import { hasPostgres } from '../support/database.ts'
import { depositsOf } from './deposits.ts'
import { openOffice } from './office.ts'
import { closeWallets, payrollsOf } from './payrolls.ts'

const numRuns = Number(process.env.MODEL_RUNS ?? 4)
const seed = Number(process.env.MODEL_SEED ?? 1)

const weights = {
  ...{ payIn: 5, statement: 4, report: 5, enter: 5, bookProposals: 2, identify: 3, holdUnidentified: 3, unbook: 2 },
  ...{ payroll: 1, retry: 3, correct: 3, approve: 4, resend: 2, reopenWallet: 1 },
  ...{ backUp: 1, restore: 1 },
}
const move = fc.constantFrom(...Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name)))
const stories = fc.noBias(fc.array(fc.tuple(move, fc.nat(1_023)), { minLength: 50, maxLength: 60 }))

describe.skipIf(!hasPostgres)('by every route, in any order, with restores between', () => {
  const rig = useFaultRig()
  let office
  beforeAll(async () => {
    office = await openOffice(rig)
  })

  test('each deposit is credited once, and each wage is paid once', { timeout: numRuns * 60_000 }, async () => {
    const closed = closeWallets(rig)
    let number = 0

    async function play(moves) {
      await office.backUp()
      const [deposits, payrolls] = [
        await depositsOf(rig, office, ++number),
        await payrollsOf(rig, office, closed, number),
      ]
      const backUp = () => office.backUp().then(payrolls.afterBackup)
      const all = { ...deposits.moves, ...payrolls.moves, backUp, restore: office.restore }
      payrolls.afterBackup()
      for (const [name, dice] of [['payroll', moves[0][1]], ...moves]) {
        await all[name](dice)
        await Promise.all([deposits.check(), payrolls.check()])
      }
      await deposits.finish()
      await payrolls.finish()
      expect((await rig.get('/v1/reconciliation?full=true')).breaks).toEqual([])
      await rig.expectBooksTrue()
    }
    await fc.assert(fc.asyncProperty(stories, play), { numRuns, seed, endOnFailure: true })
    expect([...office.reached]).toEqual(
      expect.arrayContaining([
        'paid_before_restore',
        'a retry was repeated',
        'the backend paid a row',
        'asked about a dep',
      ]),
    )
  })

  test('a payment that is lost and never repeated is written off through its cases', async () => {
    const account = await rig.fundedAccount()
    await office.backUp()
    const { settlement } = await rig.send(account)
    await office.restore(0)
    await rig.get('/v1/reconciliation')
    for (const { id, evidence } of await rig.openCases('kind=break')) {
      const [, query] = /adjustments\?([^"]*)/.exec((await office.clerk.get(`/cases/${id}`)).html)
      const form = Object.fromEntries(new URLSearchParams(query.replaceAll('&amp;', '&')))
      if (evidence.kind === 'payout_unknown') await rig.resolve({ id }, 'explain')
      else await office.clerk.post('/adjustments', { ...form, reason: 'The sender is gone.' })
    }
    await office.approver.post(`/v1/adjustments/${(await rig.all('/v1/adjustments'))[0].id}/approve`)

    const { breaks, ended } = await rig.get('/v1/reconciliation?full=true')
    expect([breaks, ended.map(({ kind }) => kind)]).toEqual([[], ['settlement_unknown', 'payout_unknown']])
    expect(await rig.books()).toMatchObject({
      'assets:unmatched-settlements USDC': '0.000000',
      'expenses:write-off USDC': settlement.amount.amount,
    })
  })
})
