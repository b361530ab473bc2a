export { type Currency, formatAmount, type Money, type MoneyJson, parseMoney } from '../ledger/money.ts'
export type {
  AccountCheck,
  CallOptions,
  CheckRailOptions,
  CheckResult,
  DelayCode,
  NativeCodes,
  Payout,
  PayoutBuilder,
  PayoutBuilders,
  Rail,
  RailAnswer,
  RailName,
  RailReport,
  RailRules,
  RecipientAccount,
  RecipientField,
  RejectionCode,
  StatementLine,
  StatementOptions,
  StatementPage,
} from '../rails/index.ts'
export { answerForCode, checkRail, railNames, railRules, spellFor, testNamePayouts } from '../rails/index.ts'
export * from './client/index.ts'
export type { Config } from './config/index.ts'
export type { SandboxKeys } from './sandbox/folder.ts'
export type { SandboxOptions } from './sandbox/open-sandbox.ts'
export { type Sandbox, startSandbox } from './sandbox/start-sandbox.ts'
