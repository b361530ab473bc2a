import type { RailName } from '../../rails/index.ts'
import { lockTransfers, sequencesOfIds } from '../records/transfers/store.ts'
import { atOnce } from '../records/transfers/transfer.ts'
import type { CommitServices } from './commit.ts'
import { withCommit } from './commit.ts'
import { amend } from './progress.ts'

/** Makes the saga ask the rail about these transfers now, instead of at their next turn. */
export async function promptPayouts(services: CommitServices, name: RailName, ids: string[]): Promise<void> {
  const sequences = await sequencesOfIds(services.db, ids)
  if (sequences.length === 0) return
  await withCommit(services, async ({ tx, now, save }) => {
    const waiting = (await lockTransfers(tx, sequences)).filter(
      ({ rail, progress: { step, dueAt, verdict } }) => rail === name && step === 'payout' && dueAt && !verdict,
    )
    await save(waiting.map((transfer) => amend(transfer, { dueAt: atOnce }, now)))
  })
}
