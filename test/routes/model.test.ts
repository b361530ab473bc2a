// A clerk, a backend and a bank reach the same money by every route, in seeded orders. MODEL_RUNS and MODEL_SEED widen the search.
import fc from 'fast-check'
import { beforeAll, describe, expect, test } from 'vitest'
import { useFaultRig } from '../faults/rig.ts'
import { accountOn } from '../support/api.ts'
import { hasPostgres } from '../support/database.ts'
import { depositsOf } from './deposits.ts'
import { openOffice } from './office.ts'
import { closeWallets, payrollsOf } from './payrolls.ts'

const numRuns = Number(process.env.MODEL_RUNS ?? 8)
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

  test.each([
    ['uploaded again in order', [0, 1]],
    ['uploaded again without the first', [1]],
    ['approved again from the backup’s drafts', [0, 1]],
  ])('a payroll that was cancelled and the one that replaced it pay nobody again when %s', async (how, order) => {
    const [account, phones] = [await rig.fundedAccount(), [accountOn.mpesa().phone, accountOn.mpesa().phone]]
    const upload = (typed) =>
      rig.post(`/v1/batch-drafts?account_id=${account}&rail=mpesa`, undefined, {
        raw: `name,phone,amount (KES)\nAmina Otieno,${phones[0]},1500\nBaraka Mwangi,${phones[1]},${[15_000, 1_500][typed]}`,
      })
    async function approve({ id }) {
      const press = () => office.approver.post(`/v1/batch-drafts/${id}/approve`, { accept_warnings: true })
      return (await press().catch(press).catch(press)).batch_id
    }
    const finish = (id) => rig.get(`/v1/batches/${id}?wait=60`)
    const drafts = how.includes('drafts') && [await upload(0), await upload(1)]
    const draftOf = async (index) => drafts[index] ?? upload(index)
    await office.backUp()

    await rig.post('/v1/pause', { reason: 'A check.' })
    const mistyped = await approve(await draftOf(0))
    await rig.post(`/v1/batches/${mistyped}/cancel`)
    await rig.post('/v1/resume', { reason: 'Done.' })
    await finish(mistyped)
    await finish(await approve(await draftOf(1)))

    await office.restore(0)
    for (const index of order) await finish(await approve(await draftOf(index)))
    const { records } = await rig.simulator.payouts({ limit: 100_000 })
    const paid = records.filter(
      ({ status, recipient }) => status === 'paid' && phones.includes(recipient.account.phone),
    )
    expect(paid.map(({ amount }) => amount.amount)).toEqual([1500_00n, 1500_00n])
    expect((await rig.get('/v1/reconciliation')).breaks).toEqual([])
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
