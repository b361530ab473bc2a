import { money } from '../../ledger/money.ts'
import { expectClosed, expectKind, expectPayments, expectReceipt } from './expectations.ts'
import { type Probe, Skipped } from './probe.ts'

/** Each check is a promise that the saga relies on, and throws if the adapter breaks it. */
export const checks: Record<string, (probe: Probe) => Promise<void>> = {
  async 'the adapter has a name'({ rail: { name } }) {
    if (typeof name !== 'string' || !name.trim()) {
      throw new Error("Give the adapter a name for its provider and merchant account, such as `name: 'acme-eu'`.")
    }
  },

  async 'a payment shows in its status'(probe) {
    const { payout, receipt } = await probe.pay()
    expectReceipt('The status of a paid key', await probe.status(payout), receipt)
    expectReceipt('The status of that key alone', await probe.statusOfKey(payout.key), receipt)
  },

  async 'a payment shows on the statement'(probe) {
    const { payout, receipt } = await probe.pay()
    const [line] = await probe.statementPayments(payout)
    const { amount, currency } = payout.amount
    if (line?.receipt !== receipt || line.amount.amount !== amount || line.amount.currency !== currency) {
      throw new Error('The statement has no line with the amount and the receipt of the payment.')
    }
  },

  async 'an unseen key is not found, and can still be paid'(probe) {
    const payout = probe.build('paid')
    expectKind('The status of an unseen key', await probe.status(payout), 'not_found')
    await probe.pay(payout)
  },

  async 'a repeated key is paid once'(probe) {
    const payout = probe.build('paid')
    await Promise.all([probe.submit(payout), probe.submit(payout), probe.submit(payout)])
    await probe.conclude(payout)
    await probe.submit(payout)
    await expectPayments(probe, payout, 1)
  },

  async 'a repeated key gives the original receipt'(probe) {
    const { payout, receipt } = await probe.pay()
    expectReceipt('Submitting a paid key again', await probe.submit(payout), receipt)
  },

  async 'a key with other details is a conflict'(probe) {
    const { payout, receipt } = await probe.pay()
    const amount = money(payout.amount.amount + probe.rules.payableUnit, payout.amount.currency)
    expectKind('Submitting a paid key with another amount', await probe.submit({ ...payout, amount }), 'conflict')
    expectReceipt('The status after a conflict', await probe.status(payout), receipt)
    await expectPayments(probe, payout, 1)
  },

  async 'a rejected key never pays'(probe) {
    const payout = probe.build('rejected')
    expectKind('A payout that the sandbox should reject', await probe.conclude(payout), 'rejected')
    await expectClosed(probe, payout, 'rejected')
  },

  async 'each attempt has a key of its own'(probe) {
    const { payout } = await probe.pay()
    const next = { ...payout, key: `${payout.key}:2`, attempt: 2 }
    expectKind('The status of an attempt that was never made', await probe.status(next), 'not_found')
  },

  async 'a failed key never pays, and the next attempt does'(probe) {
    const payout = probe.build('failed')
    expectKind('A payout that the sandbox should fail', await probe.conclude(payout), 'failed')
    await expectClosed(probe, payout, 'failed')
    await probe.pay({ ...probe.build('paid'), key: `${payout.key}:2`, transferId: payout.transferId, attempt: 2 })
    expectKind('The status of the first attempt, after the second,', await probe.status(payout), 'failed')
  },

  async 'a lost reply is not a refusal'(probe) {
    const payout = probe.build('replyLost')
    expectKind('A submit whose reply was lost', await probe.submit(payout), 'unknown', 'error', 'pending', 'paid')
    expectKind('Its status', await probe.status(payout), 'paid', 'pending', 'unknown', 'error')
  },

  async 'a timeout is not a refusal'(probe) {
    const timedOut = AbortSignal.abort(new DOMException('The gateway stopped waiting.', 'TimeoutError'))
    const reply = await probe.submit(probe.build('paid'), { signal: timedOut })
    expectKind('A submit that timed out', reply, 'unknown', 'error', 'pending', 'paid')
  },

  async 'a key recalled before it was seen never pays'(probe) {
    const payout = probe.build('paid')
    const reply = await probe.recall(payout)
    if (reply.kind === 'not_found') throw new Skipped('The adapter cannot close a key that it has not seen.')
    expectKind('Recalling an unseen key', reply, 'recalled')
    await expectClosed(probe, payout, 'recalled')
  },

  async 'a key recalled while pending never pays'(probe) {
    if (!probe.rail.recall) throw new Skipped('The adapter has no recall.')
    const payout = probe.build('pending')
    expectKind('A payout that the sandbox should leave pending', await probe.submit(payout), 'pending')
    const reply = await probe.recall(payout)
    if (reply.kind === 'pending') throw new Skipped('The provider does not recall a pending payout.')
    expectKind('Recalling a pending key', reply, 'recalled')
    await expectClosed(probe, payout, 'recalled')
  },

  async 'paid money is not recalled'(probe) {
    const { payout, receipt } = await probe.pay()
    expectReceipt('Recalling a paid key', await probe.recall(payout), receipt)
    expectReceipt('The status after that recall', await probe.status(payout), receipt)
  },

  async "the statement's cursor stays usable at the end"(probe) {
    if (!probe.rail.statement) throw new Skipped('The adapter has no statement.')
    const { payout } = await probe.pay()
    // The statement is read to its end twice, and the second read starts from the cursor of an empty page.
    await expectPayments(probe, payout, 1)
    await expectPayments(probe, payout, 1)
  },
}
