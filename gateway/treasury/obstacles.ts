import type { Obstacle } from '../../chain/index.ts'
import { liftCases, openCases } from '../cases/cases.ts'
import type { Database } from '../database/connect.ts'

const causes: Record<Obstacle, string> = {
  usdc_paused: 'USDC is paused by its issuer.',
  vault_paused: 'The vault is paused. Its owner can unpause it.',
  vault_blacklisted: 'USDC’s issuer has blocked the vault’s address. This is an incident: contact the issuer.',
  vault_short: 'The vault holds less USDC than accepted transfers need. Top it up.',
  not_operator: 'The vault’s operator is not this gateway’s key.',
  gas_low: 'The operator’s wallet cannot pay for gas. Send it ETH.',
  fee_ceiling: 'Gas costs more than the configured ceiling.',
  chain_halted: 'The chain is making no new blocks.',
  node_unreachable: 'No RPC node gives usable answers.',
}

export const obstacles = Object.keys(causes) as Obstacle[]

export function reportObstacle(db: Database, obstacle: Obstacle, now: Date, detail?: string): Promise<void> {
  const summary = `Settlements are waiting, and will go on by themselves. ${causes[obstacle]}`
  return openCases(
    db,
    [{ kind: 'settlement_blocked', subject: obstacle, summary, evidence: { obstacle, detail } }],
    now,
  )
}

export const liftObstacles = (db: Database, passed: Obstacle[], now: Date): Promise<void> =>
  liftCases(db, ['settlement_blocked'], passed, 'The obstacle has passed.', now)
