import type { Mark, Progress, Transfer } from './transfer.ts'

// Every step copies every transfer. Naming the fields gives all copies one shape, which a spread in V8 does not.

export const copyTransfer = (
  from: Transfer,
  progress: Progress,
  unsaved: Mark[],
  troubled = from.troubled,
): Transfer => ({
  sequence: from.sequence,
  id: from.id,
  account: from.account,
  rail: from.rail,
  partner: from.partner,
  recipient: from.recipient,
  reference: from.reference,
  createdAt: from.createdAt,
  send: from.send,
  principal: from.principal,
  fees: from.fees,
  usdc: from.usdc,
  receive: from.receive,
  progress,
  unsaved,
  troubled,
})

export const copyProgress = (from: Progress, revision = from.revision): Progress => ({
  revision,
  version: from.version,
  status: from.status,
  step: from.step,
  dueAt: from.dueAt,
  settlement: from.settlement,
  logIndex: from.logIndex,
  gasShareWei: from.gasShareWei,
  payoutIntent: from.payoutIntent,
  receipt: from.receipt,
  remarks: from.remarks,
})
