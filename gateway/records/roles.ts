/** These are kept apart from the keys' table, so that the command line can list them without loading Drizzle. */
export const roles = ['client', 'funding', 'approver', 'compliance', 'treasury', 'auditor', 'operator'] as const

export type Role = (typeof roles)[number]
