import type { Role } from '../records/roles.ts'

/**
 * Names several roles at once.
 * - `account`: client keys, bound ones too, which the handler keeps to their account. Staff may read.
 * - `staff`: approvers, compliance and treasury, to read.
 */
export type RoleGroup = 'account' | 'staff'

export type Access = Role | RoleGroup | readonly (Role | RoleGroup)[]

/**
 * Who may take each action. The API's routes, the console's routes and the console's buttons all read this list.
 * Besides those named here, an operator may do everything, and an auditor everything that changes nothing.
 */
export const rolesTo = {
  openAccount: 'client',
  changeDetails: 'client',
  seeDocuments: 'compliance',
  setLimits: 'compliance',
  freeze: 'compliance',
  setPrices: 'treasury',
  fund: 'funding',
  reverseFunding: ['treasury', 'funding'],

  send: 'account',
  saveRecipients: 'account',
  checkName: 'account',
  cancel: 'account',
  makeDraft: 'account',
  changeDraft: ['account', 'approver'],
  approveDraft: 'approver',
  manageWebhooks: 'client',

  bookReturn: 'treasury',
  bookBank: ['treasury', 'funding'],
  trade: 'treasury',
  proposeAdjustment: 'treasury',
  approveAdjustment: 'approver',
  rejectAdjustment: ['approver', 'treasury'],
  closePeriod: 'treasury',
  storeReconciliation: 'treasury',
  pauseRails: 'treasury',
  setRates: 'treasury',
  decideMoneyCases: 'treasury',

  seeMatches: 'compliance',
  decideReviews: 'compliance',
  manageSanctionsLists: 'compliance',
  readAuditLog: 'compliance',
  erase: 'compliance',

  manageKeys: 'operator',
  controlSandbox: 'client',
  sendFromConsole: 'operator',
} satisfies Record<string, Access>

/** Each field of an account, and each kind of case, is then checked against its own action. */
export const rolesToChangeAccount: Access = [rolesTo.changeDetails, rolesTo.setLimits]
export const rolesToDecideCases: Access = [rolesTo.decideReviews, rolesTo.decideMoneyCases]
