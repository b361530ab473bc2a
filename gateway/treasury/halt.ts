import type { Divergence } from '../../chain/index.ts'
import { openCases } from '../cases/cases.ts'
import type { Database } from '../database/connect.ts'
import type { Gateway } from '../gateway.ts'

export async function haltOnDivergence({ db, chain, now }: Gateway): Promise<void> {
  const divergence = await chain.divergence()
  if (divergence) await halt(db, divergence, now())
}

export function halt(db: Database, { kind, detail }: Divergence, now: Date): Promise<void> {
  const summary = `Accepting, paying and refunding have stopped. ${detail}`
  return openCases(
    db,
    [{ kind: 'chain_diverged', subject: 'chain', summary, evidence: { divergence: kind, detail } }],
    now,
  )
}
