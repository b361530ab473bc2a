import { money } from '../../ledger/index.ts'
import type { Caller } from '../access/callers.ts'
import { type Account, createAccount, findAccount } from '../accounts/accounts.ts'
import { fund } from '../accounts/funding.ts'
import type { ConsoleOptions } from '../console/index.ts'
import type { Gateway } from '../gateway.ts'
import { fingerprintOf } from '../idempotency.ts'

const sample = { name: 'Sample GmbH', country: 'DE', currency: 'EUR' } as const

async function openSampleAccount(gateway: Gateway, actor: Caller): Promise<string> {
  const idempotency = { key: 'console:sample', fingerprint: fingerprintOf(sample) }
  const { id } = await createAccount(gateway, sample, actor, idempotency)
  const account = (await findAccount(gateway.db, id)) as Account
  await fund(gateway, { kind: 'deposit', account, amount: money(100_000_00n, 'EUR'), actor, idempotency })
  return id
}

export const sandboxConsole: ConsoleOptions = {
  acceptsKeyInLink: true,
  sendForm: {
    openSampleAccount,
    outcomes: [
      { name: 'Test Rejected', description: 'The rail refuses, and every step is undone.' },
      { name: 'Test Reply Lost', description: 'The rail pays, and its answer never arrives.' },
      { name: 'Test Pending', description: 'The rail pays an hour later. POST /sandbox/clock skips ahead.' },
      { name: 'Test Returned', description: 'The rail pays, and a day later sends the money back.' },
      { name: 'Test Sanctioned', description: 'The name is on the sample list, so a case opens for review.' },
    ],
  },
}
