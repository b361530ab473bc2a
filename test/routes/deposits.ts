// Payments that reach the bank, and the three routes by which word of each reaches the books.
import { randomUUID } from 'node:crypto'
import { expect } from 'vitest'
import { hiddenFields } from '../console/visitor.ts'
import { eur } from '../support/api.ts'
import { camt053, importStatement } from '../support/bank.ts'
import { minor } from '../support/witness.ts'
import { pick } from './office.ts'

/** Two customers, who pay in the same two amounts again and again. `story` keeps one story's apart from another's. */
export async function depositsOf(rig, office, story) {
  const accounts = [await office.openAccount(`Payer ${story}`), await office.openAccount(`Payers ${story}`)]
  const [iban, day] = [`BANK${story}`, rig.clock.now().toISOString().slice(0, 10)]
  const payments = []
  const statementIds = new Set()
  let closing = 0n

  const standing = async ({ id }) =>
    (await rig.all(`/v1/accounts/${id}/deposits`)).filter(({ reversed_at }) => !reversed_at)
  const entries = async () =>
    (await rig.all('/v1/bank-entries')).filter(({ statement_id }) => statementIds.has(statement_id))
  const paymentOf = (entry) => payments.find(({ payer }) => payer === entry.counterparty)

  /** What someone who can see the bank would answer, when asked whether a payment is other money than what is booked. */
  async function isUncredited({ account, amount }) {
    const credited = (await standing(account)).filter((deposit) => deposit.amount === amount)
    return credited.length < payments.filter((each) => each.account === account && each.amount === amount).length
  }
  async function answerFor(payment, doubted) {
    office.reached.add(`asked about a ${doubted.split('_')[0]}`)
    if (doubted.startsWith('dep_')) return (await isUncredited(payment)) ? undefined : doubted
    return paymentOf((await entries()).find(({ id }) => id === doubted)) === payment ? doubted : undefined
  }
  const referenceFor = ({ reference }, dice) =>
    pick([undefined, reference, ` ${reference?.toLowerCase() ?? ''}`.trimEnd(), `ORDER-${randomUUID()}`], dice)

  async function report(payment, dice) {
    const path = `/v1/accounts/${payment.account.id}/deposits`
    const body = { ...eur(payment.amount), bank_reference: referenceFor(payment, dice) || undefined }
    const send = (answer) => rig.request('POST', path, { ...body, ...answer }, { idempotencyKey: payment.payer })
    const first = await send()
    const doubted = /"same_as": "(\w+)"/.exec(first.body.detail)?.[1]
    if (first.headers.get('idempotent-replayed')) office.reached.add('taken for one that was booked')
    if (!doubted) return expect(first.body.code ?? 'ok').toMatch(/^(ok|already_booked|idempotency_key_reused)$/)
    const same = await answerFor(payment, doubted)
    expect((await send(same ? { same_as: same } : { allow_duplicate: true })).status).toBe(201)
  }

  async function enter(payment, dice) {
    const path = `/accounts/${payment.account.id}`
    const once = hiddenFields(await office.clerk.get(`${path}/money`))
    const form = { ...once, kind: 'deposit', amount: payment.amount, bank_reference: referenceFor(payment, dice) ?? '' }
    const first = await office.clerk.post(`${path}/fundings`, form)
    const doubted = /name="same_as" value="(\w+)"/.exec(first.html)?.[1]
    if (!doubted) return expect([303, 409]).toContain(first.status)
    const same = await answerFor(payment, doubted)
    if (!same && !(await isUncredited(payment))) return
    expect((await office.clerk.post(`${path}/fundings`, { ...form, same_as: same ?? 'other' })).status).toBe(303)
  }

  /** Books an entry as what it really is. */
  async function identify(entry) {
    const { account } = paymentOf(entry)
    const path = `/v1/bank-entries/${entry.id}`
    if (entry.kind === 'deposit' && entry.account_id !== account.id) {
      expect(entry.is_guess, 'A match that is wrong must show as a guess.').toBe(true)
      office.reached.add('a wrong guess')
      await rig.post(`${path}/unbook`, { reason: 'It is another customer’s.' })
    }
    const { body } = await rig.request('POST', `${path}/book`, { as: 'deposit', account_id: account.id })
    expect(body.code ?? 'ok').toMatch(/^(ok|already_booked)$/)
  }

  /** An action on one of the payments, which is repeated after a restore. */
  const onPayment = (act) => async (dice) => {
    const payment = pick(payments, dice)
    if (!payment) return
    await act(payment, dice >> 4)
    office.did((again) => act(payment, again))
  }
  const onEntry = (act) =>
    onPayment(async (payment) => {
      const entry = (await entries()).find((each) => paymentOf(each) === payment)
      if (entry) await act(entry)
    })

  const moves = {
    payIn(dice) {
      const number = `${story}-${payments.length}`
      payments.push({
        payer: `Payer ${number}`,
        account: pick(accounts, dice % 3),
        amount: `${story}${pick([300, 300, 300, 450], dice >> 2)}.00`,
        reference: pick([`BK-${number}`, `BK-${number}`, undefined], dice >> 4),
        namesAccount: (dice >> 6) % 2 === 0,
      })
    },
    async statement() {
      const fresh = payments.filter(({ isShown }) => !isShown)
      const file = camt053({
        day,
        iban,
        opening: String(Number(closing) / 100),
        entries: fresh.map(({ amount, reference, payer, account, namesAccount }) => ({
          amount,
          reference,
          name: payer,
          text: namesAccount ? account.deposit_reference : 'Top-up',
        })),
      })
      for (const payment of fresh) [payment.isShown, closing] = [true, closing + minor(payment.amount)]
      const send = async () => statementIds.add((await importStatement(rig, file)).body.data[0].id)
      await send()
      office.did(send)
    },
    report: onPayment(report),
    enter: onPayment(enter),
    bookProposals: onPayment(() => rig.post('/v1/bank-entries/book')),
    identify: onEntry(identify),
    holdUnidentified: onEntry(({ id }) => rig.request('POST', `/v1/bank-entries/${id}/book`, { as: 'unidentified' })),
    unbook: onEntry(({ id }) => rig.post(`/v1/bank-entries/${id}/unbook`, { reason: 'I am not sure.' })),
  }

  const uncredited = () =>
    Promise.all(
      accounts.map(async (account) =>
        payments
          .filter((payment) => payment.account === account)
          .reduce((sum, { amount }) => sum + minor(amount), -minor((await rig.balance(account.id)).posted.amount)),
      ),
    )

  return {
    moves,
    async check() {
      for (const left of await uncredited()) expect(left, 'More is credited than came.').toBeGreaterThanOrEqual(0n)
    },
    async finish() {
      await moves.statement()
      for (let round = 0; round <= payments.length; round++) {
        const doubtful = (await entries()).filter(({ kind, is_guess }) => kind !== 'deposit' || is_guess)
        for (const { id } of doubtful) await identify((await entries()).find((entry) => entry.id === id))
      }
      expect(await uncredited()).toEqual([0n, 0n])
    },
  }
}
