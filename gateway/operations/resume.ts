import { NodeError } from '../../chain/index.ts'
import { Problem } from '../platform/problem.ts'
import { type Case, replaceOpenCases } from '../records/cases.ts'
import { haltCase } from '../saga/chain/book-foreign.ts'
import { catchUpFully } from '../saga/chain/follow.ts'
import { recoverFromLostBlock } from '../saga/chain/recover.ts'
import type { CommitServices } from '../saga/commit.ts'
import type { Services } from './services.ts'

type ResumeServices = CommitServices & Pick<Services, 'chain' | 'log'>

const cannot = (detail: string): Problem => new Problem('decision_refused', detail)

/** Books what the chain has done meanwhile, and refuses to end a halt while anything there is unexplained. */
export async function prepareToResume(services: ResumeServices, halt: Case): Promise<void> {
  const { db, chain, now } = services
  if (halt.status !== 'open') return
  try {
    const before = await chain.divergence()
    if (before?.kind === 'block_lost') {
      // Only someone who has been told of the lost block may accept the chain without it.
      if (halt.evidence.divergence !== 'block_lost') {
        await replaceOpenCases(db, [haltCase(before)], now())
        throw cannot(`The chain has also lost a block. ${before.detail} Read the case again.`)
      }
      await recoverFromLostBlock(services)
    }
    await catchUpFully(services)
    const divergence = await chain.divergence()
    if (divergence) throw cannot(`The chain and the database still disagree. ${divergence.detail}`)
  } catch (error) {
    if (error instanceof NodeError) throw cannot(`The chain cannot be proved yet. ${error.message} Decide again later.`)
    throw error
  }
}

/** Whether the books hold all that the chain has done, so that a transfer which they show as unsettled is so. */
export async function booksKnowTheChain(services: ResumeServices): Promise<boolean> {
  try {
    await catchUpFully(services)
    return (await services.chain.divergence()) === null
  } catch (error) {
    if (error instanceof NodeError) return false
    throw error
  }
}
