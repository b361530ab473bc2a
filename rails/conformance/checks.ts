import { money } from '../../ledger/money.ts'
import type { Payout } from '../rail.ts'
import { type Heard, type Probe, Skipped } from './probe.ts'

function expectKind(call: string, heard: Heard, ...allowed: Heard['kind'][]): void {
  if (!allowed.includes(heard.kind)) throw new Error(`${call} gave ${heard.kind}, not ${allowed.join(' or ')}.`)
}

function expectReceipt(call: string, heard: Heard, receipt: string): void {
  expectKind(call, heard, 'paid')
  if (heard.kind === 'paid' && heard.receipt !== receipt) throw new Error(`${call} gave another receipt.`)
}

async function expectPayments(probe: Probe, payout: Payout, count: number): Promise<void> {
  const { length } = await probe.payments(payout)
  if (length !== count) throw new Error(`Payments under the key on the statement: ${length}, not ${count}.`)
}

async function expectClosed(probe: Probe, payout: Payout, kind: 'rejected' | 'recalled'): Promise<void> {
  const again = await probe.submit(payout)
  // A key that is closed stays closed even for details that the provider would gladly pay.
  await probe.submit({ ...probe.build('paid'), key: payout.key, transferId: payout.transferId })
  await expectPayments(probe, payout, 0)
  expectKind(`Submitting a ${kind} key`, again, kind)
  expectKind(`The status of a ${kind} key`, await probe.status(payout), kind)
}

/** Each check is a promise that the saga relies on, and throws if the adapter breaks it. */
export const checks: Record<string, (probe: Probe) => Promise<void>> = {
  async 'a payment shows in its status and on the statement'(probe) {
    const { payout, receipt } = await probe.pay()
    expectReceipt('The status of a paid key', await probe.status(payout), receipt)
    const [line] = await probe.payments(payout)
    const { amount, currency } = payout.amount
    if (line?.receipt !== receipt || line.amount.amount !== amount || line.amount.currency !== currency) {
      throw new Error('The statement has no line with the key, the amount and the receipt of the payment.')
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

  async 'a lost reply is not a refusal'(probe) {
    const payout = probe.build('replyLost')
    expectKind('A submit whose reply was lost', await probe.submit(payout), 'unknown', 'error', 'pending', 'paid')
    expectKind('Its status', await probe.status(payout), 'paid', 'pending', 'unknown', 'error')
  },

  async 'a timeout is not a refusal'(probe) {
    const timedOut = AbortSignal.abort(new DOMException('The gateway stopped waiting.', 'TimeoutError'))
    const heard = await probe.submit(probe.build('paid'), timedOut)
    expectKind('A submit that timed out', heard, 'unknown', 'error', 'pending', 'paid')
  },

  async 'a key recalled before it was seen never pays'(probe) {
    const payout = probe.build('paid')
    const heard = await probe.recall(payout)
    if (heard.kind === 'not_found') throw new Skipped('The adapter cannot close a key that it has not seen.')
    expectKind('Recalling an unseen key', heard, 'recalled')
    await expectClosed(probe, payout, 'recalled')
  },

  async 'a key recalled while pending never pays'(probe) {
    const payout = probe.build('pending')
    expectKind('A payout that the sandbox should leave pending', await probe.submit(payout), 'pending')
    const heard = await probe.recall(payout)
    if (heard.kind === 'pending') throw new Skipped('The provider does not recall a pending payout.')
    expectKind('Recalling a pending key', heard, 'recalled')
    await expectClosed(probe, payout, 'recalled')
  },

  async 'paid money is not recalled'(probe) {
    const { payout, receipt } = await probe.pay()
    expectReceipt('Recalling a paid key', await probe.recall(payout), receipt)
    expectReceipt('The status after that recall', await probe.status(payout), receipt)
  },

  async "the statement's cursor stays usable at the end"(probe) {
    const { payout } = await probe.pay()
    // Each look follows the cursor to the end, and the second starts from the cursor of an empty page.
    await expectPayments(probe, payout, 1)
    await expectPayments(probe, payout, 1)
  },
}
