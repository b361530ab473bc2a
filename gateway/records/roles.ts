/** Apart from the keys' table, so that the command line can list them without loading the database's code. */
export const roles = ['client', 'funding', 'approver', 'compliance', 'treasury', 'auditor', 'operator'] as const

export type Role = (typeof roles)[number]

/** The one role that stands for a key, in its secret and in the API's `role`. */
export const mainRole = (held: Role[]): Role => (held.includes('operator') ? 'operator' : (held[0] as Role))
