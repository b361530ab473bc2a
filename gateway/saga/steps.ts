import type { StepName } from '../records/transfers/timeline.ts'
import { hold } from './steps/hold.ts'
import { payout } from './steps/payout.ts'
import { reserve } from './steps/reserve.ts'
import { screen } from './steps/screen.ts'
import { settle } from './steps/settle.ts'
import { swap } from './steps/swap.ts'

/**
 * The saga. A transfer runs these in order; when one is refused, those before it are undone, last first.
 *
 *            execute                                      compensate
 *   hold     hold the sender's money and the vault's USDC   release both, where still open
 *   screen   record a decision: clear, review or reject     nothing
 *   reserve  take the sender's money: principal and fees    post the inverse
 *   swap     turn the principal into USDC                   post the inverse
 *   settle   pay the partner on chain, then post            post the inverse, and what the partner now owes
 *   payout   have the rail pay the recipient                none: this is the pivot, and past it is only forward
 */
export const steps = [hold, screen, reserve, swap, settle, payout] as const

export const stepNames: StepName[] = steps.map((step) => step.name)
