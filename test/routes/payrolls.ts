// A monthly payroll of equal rows, and the four routes by which a wage is paid: a file, a retry, a correction, the API.
import { randomUUID } from 'node:crypto'
import { parse } from 'csv-parse/sync'
import { expect } from 'vitest'
import { hiddenFields } from '../console/visitor.ts'
import { accountOn, eur } from '../support/api.ts'
import { pick } from './office.ts'

const csv = (rows) => [Object.keys(rows[0]), ...rows.map(Object.values)].join('\n')

/** Has the rail reject the wallets in the set that it gives. Like a real one, it stands by what it first said of a key. */
export function closeWallets(rig) {
  const [closed, wasClosed, rail] = [new Set(), new Map(), rig.simulator.rails.mpesa]
  const { submit } = rail
  rail.submit = ({ key, recipient, ...payout }, options) => {
    if (!wasClosed.has(key)) wasClosed.set(key, closed.has(recipient.account.phone))
    const name = wasClosed.get(key) ? 'Test Rejected' : recipient.name
    return submit({ ...payout, key, recipient: { ...recipient, name } }, options)
  }
  return closed
}

export async function payrollsOf(rig, office, closed, story) {
  const { id: account_id } = await office.openAccount(`Employer ${story}`)
  const fund = () =>
    rig.post(`/v1/accounts/${account_id}/deposits`, eur(`${story}9000.00`), { idempotencyKey: 'float' })
  await fund()
  office.did(fund)

  const staff = ['Amina Otieno', 'Baraka Mwangi', 'Chege Kamau'].map((name) => ({
    name,
    phones: [accountOn.mpesa().phone, accountOn.mpesa().phone],
  }))
  for (const phone of [staff[1].phones[0], ...staff[2].phones]) closed.add(phone)
  /** Each has its batches, the first being the file's own, and every copy of their results that was ever saved. */
  const months = []
  let drafts = []

  async function upload(file, dice) {
    if (dice % 2)
      return (
        await rig.post(`/v1/batch-drafts?account_id=${account_id}&rail=mpesa`, undefined, {
          raw: file,
          idempotencyKey: null,
        })
      ).id
    const form = { ...hiddenFields(await office.clerk.get('/drafts/new')), account_id, rail: 'mpesa' }
    return /draft_\w+/.exec((await office.clerk.upload('/drafts', file, form)).location)[0]
  }

  /** The approver reads nothing, and accepts every warning. It gives the batch, unless the draft was refused. */
  async function approve(id) {
    const press = () => office.approver.request('POST', `/v1/batch-drafts/${id}/approve`, { accept_warnings: true })
    const { body } = await press().then((answer) => (answer.status === 202 ? answer : press()))
    for (const { code } of body.warnings ?? []) office.reached.add(code)
    if (body.code) expect(body.code).toMatch(/^draft_(changed|invalid|closed)$/)
    if (/Take line/.test(body.detail)) office.reached.add('a row was paid since its draft')
    return body.batch_id && rig.get(`/v1/batches/${body.batch_id}?wait=60`)
  }
  const rowsOf = (id) => rig.all(`/v1/batch-drafts/${id}/rows`)
  const resultsOf = async ({ id }) => parse(await rig.get(`/v1/batches/${id}/results.csv`), { columns: true })
  const retry = async ({ id }) => (await rig.request('POST', `/v1/batches/${id}/retry`)).body.id

  /** `make` gives a draft of a month's failed wages, and can do so again after a restore. */
  async function propose(month, make, dice) {
    const id = await make(dice)
    if (id) drafts.push({ id, month, make })
  }
  async function approveProposed({ id, month, make }) {
    const batch = await approve(id)
    if (!batch) return rig.request('POST', `/v1/batch-drafts/${id}/discard`)
    const names = (await rowsOf(id)).map(({ recipient }) => recipient.name)
    const place = month.batches.push(batch) - 1
    office.did(async (dice) => {
      const again = await make(dice)
      const lines = (await rowsOf(again))
        .filter(({ recipient }) => !names.includes(recipient.name))
        .map(({ line }) => line)
      if (lines.length > 0) await rig.post(`/v1/batch-drafts/${again}/remove-rows`, { lines })
      month.batches[place] = await approve(again)
      expect(month.batches[place].transfer_ids).toEqual(batch.transfer_ids)
      office.reached.add('a retry was repeated')
    })
  }

  const onMonth = (act) => (dice) => months.length > 0 && act(pick(months, dice), dice >> 2)
  const moves = {
    async payroll(dice) {
      const id = (index) => (dice % 3 === 0 ? '' : `${months.length}-${index}`)
      const file = csv(
        staff.map(({ name, phones }, index) => ({
          name,
          phone: phones[0],
          'amount (KES)': 1500,
          external_id: id(index),
        })),
      )
      const month = { batches: [], saved: [] }
      const pay = async (dice) => {
        month.batches[0] = await approve(await upload(file, dice))
      }
      months.push(month)
      await pay(dice >> 2)
      office.did(pay)
    },
    retry: onMonth((month, dice) => {
      const place = dice % month.batches.length
      return propose(month, () => retry(month.batches[place]), dice)
    }),
    /** Uploads results, perhaps an old copy and with the paid rows left in, with everyone's other number. */
    correct: onMonth(async (month, dice) => {
      month.saved.push(await resultsOf(pick(month.batches, dice)))
      const rows = pick(month.saved, dice >> 2).map((row) => ({
        ...row,
        phone: staff.find(({ name }) => name === row.name).phones[1],
        cause: '',
      }))
      await propose(month, (dice) => upload(csv(rows), dice), dice >> 4)
    }),
    approve: (dice) => drafts.length > 0 && approveProposed(drafts.splice(dice % drafts.length, 1)[0]),
    /** The backend sends a wage again under its external id, if the gateway says that it stands unpaid. */
    resend: onMonth(async (month, dice) => {
      const { status, receive, recipient, external_id } = await rig.get(
        `/v1/transfers/${pick(month.batches[0].transfer_ids.slice(1), dice)}/latest`,
      )
      if (status !== 'compensated' || !external_id) return
      const phone = pick(staff.find(({ name }) => name === recipient.name).phones, dice >> 1)
      const quote = { rail: 'mpesa', send: { currency: 'EUR' }, receive }
      const [body, idempotencyKey] = [
        { account_id, quote, recipient: { name: recipient.name, phone }, external_id },
        randomUUID(),
      ]
      const send = async () => rig.ended((await rig.post('/v1/transfers', body, { idempotencyKey })).id)
      if ((await send()).status === 'completed') office.reached.add('the backend paid a row')
      office.did(send)
    }),
    reopenWallet: (dice) =>
      closed.delete(
        pick(
          staff.slice(1).flatMap(({ phones }) => phones),
          dice,
        ),
      ),
  }

  /** By the rail's own records, which no restore touches. */
  async function timesPaid() {
    const paid = (await rig.simulator.payouts({ limit: 100_000 })).records.filter(({ status }) => status === 'paid')
    return staff.map(({ phones }) => paid.filter(({ recipient }) => phones.includes(recipient.account.phone)).length)
  }
  async function discardDrafts() {
    for (const { id } of await rig.all('/v1/batch-drafts?status=ready'))
      await rig.post(`/v1/batch-drafts/${id}/discard`)
    drafts = []
  }

  return {
    moves,
    /** A backup may hold drafts that were approved since, and lacks those that were made since. */
    afterBackup: () => office.did(discardDrafts),
    async check() {
      for (const times of await timesPaid()) expect(times, 'A wage is paid twice.').toBeLessThanOrEqual(months.length)
    },
    async finish() {
      closed.clear()
      while (drafts.length > 0) await moves.approve(0)
      await discardDrafts()
      for (const { batches } of months) {
        const id = await retry(batches[0])
        if (id) await approve(id)
        for (const batch of batches) for (const { paid } of await resultsOf(batch)) expect(paid).toBe('yes')
      }
      expect(await timesPaid()).toEqual(staff.map(() => months.length))
      const paid = await rig.all(`/v1/transfers?account_id=${account_id}&status=completed`)
      expect(paid).toHaveLength(staff.length * months.length)
    },
  }
}
