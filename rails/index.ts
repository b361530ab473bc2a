export { localDayOf } from './calendar.ts'
export { answerForCode, answerForFailure, answerIfNeverSent } from './codes.ts'
export { type CheckRailOptions, type CheckResult, checkRail, type RailReport } from './conformance/check-rail.ts'
export type { CallbackOptions } from './conformance/inbox.ts'
export { type PayoutBuilder, type PayoutBuilders, testNamePayouts } from './conformance/payouts.ts'
export { type BankAmount, bankAmountAsMoney } from './iso20022/amount.ts'
export {
  type BankBalance,
  type BankStatement,
  type BankTransaction,
  type CamtEntry,
  readCamt,
} from './iso20022/camt.ts'
export { bankFileBytesMax, readXml, UnreadableFile } from './iso20022/document.ts'
export { readStatementFile } from './iso20022/statement-file.ts'
export { memoryStore } from './memory-store.ts'
export type * from './rail.ts'
export { callbackKeysFault, railNames } from './rail.ts'
export { railRules } from './rules/all.ts'
export * from './rules.ts'
export { migrateSimulator } from './simulator/database.ts'
export type { FaultRates } from './simulator/faults.ts'
export { type Habits, type RailProfile, railProfiles } from './simulator/habits.ts'
export type { PayoutPage, PayoutQuery, PayoutRecord } from './simulator/list.ts'
export type { PayoutStatus } from './simulator/schema.ts'
export { createSimulator, type Simulator, type SimulatorOptions } from './simulator/simulator.ts'
export { createBankStandIn } from './stand-ins/bank.ts'
export { startPawapayStandIn } from './stand-ins/pawapay.ts'
export { startPaystackStandIn } from './stand-ins/paystack.ts'
export { decodeText, looksGarbled } from './text.ts'
export { spellFor, textFor } from './transliterate.ts'
