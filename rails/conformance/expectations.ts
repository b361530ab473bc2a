import type { Payout } from '../rail.ts'
import type { Probe, RailReply } from './probe.ts'

export function expectKind(call: string, reply: RailReply, ...allowed: RailReply['kind'][]): void {
  if (!allowed.includes(reply.kind)) throw new Error(`${call} gave ${reply.kind}, not ${allowed.join(' or ')}.`)
}

export function expectReceipt(call: string, reply: RailReply, receipt: string): void {
  expectKind(call, reply, 'paid')
  if (reply.kind === 'paid' && reply.receipt !== receipt) throw new Error(`${call} gave another receipt.`)
}

/** Judges by the statement. An adapter that has none is judged by the receipts that it gives. */
export async function expectPayments(probe: Probe, payout: Payout, count: number): Promise<void> {
  const [what, found] = probe.rail.statement
    ? ['Payments under the key on the statement', (await probe.statementPayments(payout)).length]
    : ['Receipts given for the key', await probe.receiptCount(payout)]
  if (found !== count) throw new Error(`${what}: ${found}, not ${count}.`)
}

export async function expectClosed(
  probe: Probe,
  payout: Payout,
  kind: 'rejected' | 'recalled' | 'failed',
): Promise<void> {
  const again = await probe.submit(payout)
  // A key that is closed stays closed even for details that the provider would gladly pay.
  await probe.submit({ ...probe.build('paid'), key: payout.key, transferId: payout.transferId })
  await expectPayments(probe, payout, 0)
  expectKind(`Submitting a ${kind} key`, again, kind)
  expectKind(`The status of a ${kind} key`, await probe.status(payout), kind)
}
