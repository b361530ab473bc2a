import { eq } from 'drizzle-orm'
import { type Actor, audit } from '../access/audit.ts'
import type { Gateway } from '../gateway.ts'
import { fieldProblem, Problem } from '../problem.ts'
import { commit } from '../saga/commit.ts'
import { lockTransfers, sequencesOfIds } from '../transfers/store.ts'
import { type Case, caseId } from './cases.ts'
import { carryOut, checkChainAgrees } from './decisions.ts'
import { cases, type Decision, decisionsByKind } from './schema.ts'

export interface Resolution {
  decision: Decision
  reason: string
  /** With `paid`: the provider's receipt. */
  receipt?: string
  actor: Actor
}

/** Records an operator's decision and carries it out, in one commit. Of two that race, one wins. */
export async function resolveCase(gateway: Gateway, found: Case, resolution: Resolution): Promise<Case> {
  const { decision, reason, actor } = resolution
  const allowed: readonly Decision[] = decisionsByKind[found.kind]
  if (!allowed.includes(decision)) {
    throw fieldProblem('invalid_request', 'decision', `A ${found.kind} case takes one of: ${allowed.join(', ')}.`)
  }
  const sequenceCeiling = decision === 'resume' ? await checkChainAgrees(gateway) : 0

  return commit(gateway, async (unit) => {
    const { tx, now } = unit
    // The saga locks a transfer before its cases, so this does too.
    const [transfer] = found.transferId ? await lockTransfers(tx, await sequencesOfIds(tx, [found.transferId])) : []
    const [item] = await tx.select().from(cases).where(eq(cases.id, found.id)).for('update')
    if (item?.status !== 'open') throw new Problem('case_closed', 'This case is already resolved. Read it to see how.')

    const decisions = [...item.decisions, { decision, reason, by: actor.name, at: now.toISOString() }]
    const resolved = { status: 'resolved' as const, resolvedAt: now, decisions }
    await tx.update(cases).set(resolved).where(eq(cases.id, item.id))
    await carryOut({ item, transfer, resolution, sequenceCeiling }, unit)
    const detail = { kind: item.kind, transfer_id: item.transferId }
    await audit(tx, [{ actor, action: `case.${decision}`, subject: caseId(item), reason, detail }], now)
    return { ...item, ...resolved }
  })
}
