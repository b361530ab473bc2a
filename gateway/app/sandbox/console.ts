import { money } from '../../../ledger/index.ts'
import type { ConsoleOptions } from '../../http/console/index.ts'
import { createAccount } from '../../operations/accounts.ts'
import { fund } from '../../operations/bank/funding.ts'
import type { Caller } from '../../operations/callers.ts'
import type { Services } from '../../operations/services.ts'
import { type Account, findAccount } from '../../records/accounts.ts'
import { fingerprintOf } from '../../records/requests.ts'

const sample = { name: 'Sample GmbH', country: 'DE', currency: 'EUR' } as const

async function openSampleAccount(
  services: Pick<Services, 'db' | 'chart' | 'now' | 'pool' | 'cursorKey' | 'keyring'>,
  actor: Caller,
): Promise<string> {
  const idempotency = { key: 'console:sample', fingerprint: fingerprintOf(sample) }
  const { id } = await createAccount(services, sample, actor, idempotency)
  const account = (await findAccount(services.db, id)) as Account
  await fund(services, {
    kind: 'deposit',
    source: 'api',
    bankReference: null,
    account,
    amount: money(100_000_00n, 'EUR'),
    actor,
    idempotency,
  })
  return id
}

export const sandboxConsole = (
  services: Pick<Services, 'db' | 'chart' | 'now' | 'pool' | 'cursorKey' | 'keyring'>,
): ConsoleOptions => ({
  acceptsKeyInLink: true,
  sendForm: {
    openSampleAccount: (caller) => openSampleAccount(services, caller),
    outcomes: [
      { name: 'Test Rejected', description: 'The rail refuses, and every step is undone.' },
      { name: 'Test Reply Lost', description: 'The rail pays, and its answer never arrives.' },
      { name: 'Test Pending', description: 'The rail pays an hour later. POST /sandbox/clock skips ahead.' },
      { name: 'Test Returned', description: 'The rail pays, and a day later sends the money back.' },
      { name: 'Test Fails Once', description: 'The first attempt fails, and the second is paid.' },
      { name: 'Test Fails Always', description: 'Every attempt fails, and after the last the sender is refunded.' },
      { name: 'Test No Answer', description: 'The rail says nothing for a week, so a case opens. Then it pays.' },
      { name: 'Test Sanctioned', description: 'The name is on the sample list, so a case opens for review.' },
    ],
  },
})
