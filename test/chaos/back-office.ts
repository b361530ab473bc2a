import { camt053 } from '../support/bank.ts'
import { units } from './checker/dossier.ts'
import { readRails } from './checker/evidence.ts'
import { despiteRestarts } from './despite-restarts.ts'

const bank = 'assets:bank'
const writtenOff = 'expenses:write-off'
const reason = 'For the test.'

const eur = (amount) => ({ amount, currency: 'EUR' })

/** The two entries of a journal that moves `money` from one account to another. */
export const moving = (debited, credited, { amount, currency }) => [
  { account: debited, currency, amount: units(amount) },
  { account: credited, currency, amount: -units(amount) },
]

/**
 * The people who move money without a transfer, or stop it. Like the clients, they repeat each request until it is
 * answered. They note in `told` the journals that must result, and each freeze.
 */
export function createBackOffice({ told, operator, approver, controls, sql }) {
  const post = (path, body = {}, key = undefined) => operator.must('POST', path, body, { key })
  const expectJournal = (kind, ...entries) => told.bookings.push({ kind, entries: entries.flat() })
  const customer = ({ id }) => `liabilities:customer:${id}`

  return {
    openAccount: (key) => post('/v1/accounts', { name: 'Nora Lind', country: 'DE', currency: 'EUR' }, key),

    /** Imports a statement with a customer's payment, a charge and a stranger's payment, and gives those entries. */
    async importStatement(key, account) {
      const entries = [{ amount: '41.00', text: account.deposit_reference }, { amount: '-0.43' }, { amount: '47.00' }]
      const day = new Date().toISOString().slice(0, 10)
      const { data } = await post(
        '/v1/bank-statements',
        camt053({ day, iban: account.id.slice(-20), id: key, entries }),
      )
      const listed = await operator.must('GET', '/v1/bank-entries')
      return listed.data.filter((entry) => entry.statement_id === data[0].id).reverse()
    },

    /** The payment is both booked from the statement and reported by the API. */
    async bookEntries(key, account, [, charge, stray]) {
      await post('/v1/bank-entries/book')
      await post(`/v1/accounts/${account.id}/deposits`, eur('41.00'), key)
      expectJournal('deposit', moving(bank, customer(account), eur('41.00')))
      await post(`/v1/bank-entries/${charge.id}/book`, { as: 'charge' })
      expectJournal('bank_charge', moving('expenses:bank-charges', bank, eur('0.43')))
      await post(`/v1/bank-entries/${stray.id}/book`, { as: 'unidentified' })
      expectJournal('unidentified', moving(bank, 'liabilities:unidentified', eur('47.00')))
    },

    /** Unbooks the charge, and withdraws the statement. The deposit stays, because the API has reported it too. */
    async takeBackStatement([, charge]) {
      await post(`/v1/bank-entries/${charge.id}/unbook`, { reason })
      expectJournal('bank_charge_reversal', moving(bank, 'expenses:bank-charges', eur('0.43')))
      await post(`/v1/bank-statements/${charge.statement_id}/withdraw`, { reason })
      expectJournal('identified', moving('liabilities:unidentified', bank, eur('47.00')))
    },

    /** Books that half of a payment has come back, and then that none has. */
    async returnPart(id) {
      const { account_id, receive, principal, settlement } = await operator.must('GET', `/v1/transfers/${id}`)
      const half = (sign, { amount, currency }) => ({ currency, amount: (sign * units(amount)) / 2n })
      for (const [sign, amount] of [
        [1n, (Number(receive.amount) / 2).toFixed(2)],
        [-1n, '0'],
      ]) {
        await post(`/v1/transfers/${id}/returns`, { amount: { ...receive, amount }, receipt: 'HALF', reason })
        expectJournal('part_return', [
          { account: 'assets:receivable:kenya', ...half(sign, settlement.amount) },
          { account: 'equity:fx-position', ...half(-sign, settlement.amount) },
          { account: 'equity:fx-position', ...half(sign, principal) },
          { account: customer({ id: account_id }), ...half(-sign, principal) },
        ])
      }
    },

    async withdrawAndReverse(key, account) {
      const { id } = await post(`/v1/accounts/${account.id}/withdrawals`, eur('7.00'), key)
      expectJournal('withdrawal', moving(customer(account), bank, eur('7.00')))
      await post(`/v1/withdrawals/${id}/reverse`, { reason })
      expectJournal('withdrawal_reversal', moving(bank, customer(account), eur('7.00')))
    },

    async adjust(key, account) {
      const entries = [
        { account: 'expenses:other', direction: 'debit', ...eur('0.03') },
        { account: customer(account), direction: 'credit', ...eur('0.03') },
      ]
      const { id } = await post('/v1/adjustments', { entries, reason }, key)
      await approver.must('POST', `/v1/adjustments/${id}/approve`, {})
      expectJournal('adjustment', moving('expenses:other', customer(account), eur('0.03')))
    },

    /** Writes off a little of a partner's debt, if any is owed, and says whether it did. It may be repaid first. */
    async writeOff(key) {
      const lost = { amount: '0.050000', currency: 'USDC' }
      const isDebt = ({ account, balance }) => account.startsWith('assets:receivable:') && units(balance) > 0n
      const debt = (await operator.must('GET', '/v1/ledger/trial-balance')).data.find(isDebt)
      if (!debt) return false
      const entries = [
        { account: writtenOff, direction: 'debit', ...lost },
        { account: debt.account, direction: 'credit', ...lost },
      ]
      const { id } = await post('/v1/adjustments', { entries, reason }, `${key}, write-off`)
      const { status } = await approver.insist('POST', `/v1/adjustments/${id}/approve`, {})
      // An earlier try that got no answer may still be posted, and then cannot be rejected.
      if (status !== 200 && (await approver.insist('POST', `/v1/adjustments/${id}/reject`, { reason })).status === 200)
        return false
      expectJournal('adjustment', moving(writtenOff, debt.account, lost))
      return true
    },

    /** The newest movement of USDC that is no trade yet. */
    findMovement: async () =>
      (await operator.must('GET', '/v1/treasury/movements')).data.find(({ amount }) => amount.currency === 'USDC'),

    /** Records a movement as a purchase or a sale: at a cent too much, which is reversed, and then at a dollar each. */
    async trade({ journal_id, amount: moved }) {
      const kind = moved.amount.startsWith('-') ? 'sale' : 'purchase'
      for (const cents of ['01', '00']) {
        const dollars = { amount: `${Math.trunc(moved.amount)}.${cents}`, currency: 'USD' }
        const price = { ...dollars, amount: dollars.amount.replace('-', '') }
        const { id } = await post(`/v1/treasury/${kind}s`, { journal_id, price }, `${journal_id}.${cents}`)
        const [paid, funded] = [
          ['equity:fx-position', bank],
          ['equity:funding', 'equity:fx-position'],
        ]
        expectJournal(kind, moving(...paid, dollars), moving(...funded, moved))
        if (cents === '00') return
        await post(`/v1/treasury/${kind}s/${id}/reverse`, { reason })
        expectJournal(`${kind}_reversal`, moving(...paid.toReversed(), dollars), moving(...funded.toReversed(), moved))
      }
    },

    async sweepFees(key) {
      await post('/v1/treasury/sweeps', eur('0.01'), key)
      expectJournal('sweep', moving('assets:own-bank', bank, eur('0.01')))
    },

    /** Has a list of our own name the recipient of these transfers. */
    async listWhile(name, transferIds, wait) {
      const entries = [{ id: '1', type: 'person', names: [{ name, kind: 'primary' }], birthDates: [], programs: [] }]
      await operator.must('PUT', '/v1/sanctions-list', { list: 'own', entries })
      const fromMs = Date.now()
      await wait()
      told.stops.push({ by: 'a list', transferIds, fromMs, untilMs: Date.now() })
      await operator.insist('POST', '/v1/sanctions-lists/own/withdraw', { reason })
    },

    async freezeWhile(accountId, wait) {
      await post(`/v1/accounts/${accountId}/freeze`, { reason })
      const fromBlock = await controls.blockAt('latest')
      await wait()
      const atRails = (await despiteRestarts(() => readRails(sql))).map(({ transferId }) => transferId)
      told.freezes.push({ accountId, fromBlock, atRails })
      await post(`/v1/accounts/${accountId}/unfreeze`, { reason })
    },
  }
}
