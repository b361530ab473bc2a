import { Decimal } from 'decimal.js'
import type { RailRules } from '../../../rails/index.ts'
import { createKey } from '../../operations/keys.ts'
import { importList } from '../../operations/sanctions-lists.ts'
import type { Database } from '../../platform/database.ts'
import type { Actor } from '../../records/audit.ts'
import { listKeys } from '../../records/keys.ts'
import { readRates, writeRates } from '../../records/rates.ts'
import type { Role } from '../../records/roles.ts'
import { latestLists } from '../../records/sanctions-lists.ts'
import { createLists } from '../../saga/lists.ts'
import { checkList } from '../../screening/lists/check-list.ts'
import type { ListEntry } from '../../screening/matching/entry.ts'
import { openPool } from '../pool/open-pool.ts'
import type { SandboxKeys } from './folder.ts'

/** Units per US dollar. Plausible, and not market data. Each rail has its own currency's. */
const sampleRates = { EUR: '0.86', GBP: '0.75', ETH: '0.0003125' }

const sampleList: ListEntry[] = [
  {
    id: '1',
    type: 'person',
    names: [{ name: 'Test Sanctioned', kind: 'primary' }],
    birthDates: [],
    programs: ['SAMPLE'],
  },
]

const sandbox: Actor = { keyId: null, name: 'sandbox' }

const rolesByKey: [keyof SandboxKeys, Role[]][] = [
  ['client', ['client', 'funding']],
  ['auditor', ['auditor']],
  ['operator', ['operator']],
  ['approver', ['approver']],
]

/** Gives a sandbox what it lacks of its keys, sample rates and sample list. */
export async function seed(db: Database, keys: SandboxKeys, rails: RailRules[], now: Date): Promise<void> {
  const names = (await listKeys(db)).map((key) => key.name)
  for (const [holder, roles] of rolesByKey) {
    const name = `sandbox ${holder}`
    if (!names.includes(name)) await createKey(db, { name, roles }, sandbox, now, keys[holder])
  }
  const inForce = await readRates(db)
  const ofRails = rails.map(({ currency, simulation }) => [currency, simulation.sampleRate] as const)
  const samples = Object.entries(
    Object.fromEntries([...ofRails, ...Object.entries(sampleRates)].filter(([, rate]) => rate)),
  )
  // A rate that was pushed stays. A sample follows the configuration.
  const lacking = samples.flatMap(([currency, rate]) => {
    const perUsd = new Decimal(rate as string)
    const isKept = currency === 'USD' || inForce[currency]?.asOf || inForce[currency]?.perUsd.eq(perUsd)
    return isKept ? [] : [[currency, { perUsd, asOf: null }]]
  })
  if (lacking.length > 0) await writeRates(db, Object.fromEntries(lacking), now)
  if ((await latestLists(db)).length === 0)
    await importList(
      db,
      { contents: checkList(sampleList), source: 'sample', actor: sandbox },
      now,
      createLists(openPool()),
    )
}
