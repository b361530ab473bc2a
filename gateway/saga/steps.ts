import type { StepName } from '../records/transfers/timeline.ts'
import type { Step } from './step.ts'
import { hold } from './steps/hold.ts'
import { payout } from './steps/payout.ts'
import { reserve } from './steps/reserve.ts'
import { screen } from './steps/screen.ts'
import { settle } from './steps/settle.ts'
import { swap } from './steps/swap.ts'

/**
 * The saga. A transfer runs these in order; when one is refused, those before it are undone, last first.
 * drive.ts runs them, and transition.ts books each one that is done.
 *
 *            is done when                      books                                    is undone by
 *   hold     the request is accepted           holds on the money and the vault's USDC  releasing both
 *   screen   the parties are cleared           nothing                                  nothing
 *   reserve  the account is not frozen         the principal and fees, from the sender  the inverse
 *   swap     the rate is still locked          the principal, turned into USDC          the inverse
 *   settle   the chain confirms the payment    the USDC, paid to the partner            the inverse, and the partner's debt
 *   payout   the provider says that it paid    the recipient's money, delivered         nothing: this is the pivot
 */
export const steps: readonly Step[] = [hold, screen, reserve, swap, settle, payout]

export const stepNames: StepName[] = steps.map((step) => step.name)
