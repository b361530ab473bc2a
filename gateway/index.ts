// Values come from their own files, not from `rails/index.ts`, which would load the simulator and its database driver.

export { type Currency, formatAmount, type Money, type MoneyJson, parseMoney } from '../ledger/money.ts'
export { answerForCode, answerForFailure, answerIfNeverSent } from '../rails/codes.ts'
export { checkRail } from '../rails/conformance/check-rail.ts'
export { testNamePayouts } from '../rails/conformance/payouts.ts'
export { defineRail } from '../rails/define-rail.ts'
export type {
  AccountCheck,
  CallbackOptions,
  CallOptions,
  CheckRailOptions,
  CheckResult,
  Coverage,
  DelayCode,
  Detail,
  NameLookup,
  NativeCodes,
  OperatorCoverage,
  Payout,
  PayoutBuilder,
  PayoutBuilders,
  PostalAddress,
  Purpose,
  Rail,
  RailAnswer,
  RailCallback,
  RailDefinition,
  RailNotification,
  RailReport,
  RailRules,
  RailStore,
  RecipientAccount,
  RecipientField,
  RejectionCode,
  Requirement,
  SenderDetails,
  SourceOfFunds,
  StatementLine,
  StatementPage,
  StatusOptions,
  TestRecipients,
} from '../rails/index.ts'
export { memoryStore } from '../rails/memory-store.ts'
export { railNames, railRules } from '../rails/rules/all.ts'
export { spellFor } from '../rails/transliterate.ts'
export type { Monitor, MonitoredSender, MonitoredTransfer } from './app/config/monitor.ts'
export type { Config, SandboxConfig } from './app/config/schema.ts'
export type { SandboxKeys } from './app/sandbox/folder.ts'
export type { SandboxOptions } from './app/sandbox/open-sandbox.ts'
export { type Sandbox, startSandbox } from './app/sandbox/start-sandbox.ts'
export * from './client/index.ts'
export type { MonitorVerdict } from './saga/settings.ts'
