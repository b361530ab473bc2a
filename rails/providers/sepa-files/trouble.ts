// After the bank has refused our own account, only another file can show that it is mended. So new payments are turned
// away, and now and then one is sent as a trial. The provider thus stays down, under one case, until a trial gets through.
import type { RailAnswer, RailStore } from '../../rail.ts'
import { getPayment } from './payments.ts'

interface Stored {
  at: string
  code: string
  nativeCode: string
  trial?: { id: string; at: string }
}

export type Trouble =
  | { kind: 'none' }
  /** `refusal` is the answer for a payment that we do not have. */
  | { kind: 'waiting' | 'trial_due'; refusal: RailAnswer; trialId?: string | undefined }

export const noteTrouble = (store: RailStore, trouble: Stored): Promise<void> => store.set('trouble', trouble)

/** `waitMs` is both the time before a trial, and the time that the bank has to reject it. */
export async function readTrouble(store: RailStore, waitMs: number): Promise<Trouble> {
  const stored = await store.get<Stored>('trouble')
  if (!stored) return { kind: 'none' }
  const { at, code, nativeCode, trial } = stored
  const retryAfterMs = Date.parse(trial?.at ?? at) + waitMs - Date.now()
  if (trial && (retryAfterMs <= 0 || (await getPayment(store, trial.id))?.paid)) return { kind: 'none' }
  const refusal: RailAnswer =
    code === 'float_low' ? { kind: 'try_later', code, nativeCode } : { kind: 'unauthorized', nativeCode }
  return { kind: retryAfterMs > 0 ? 'waiting' : 'trial_due', refusal, trialId: trial?.id }
}

/** Gives whether this payment is the trial. */
export async function offerAsTrial(store: RailStore, id: string): Promise<boolean> {
  const trial = { id, at: new Date().toISOString() }
  const stored = await store.update<Stored | undefined>('trouble', (now) => now && { trial, ...now })
  return stored?.trial?.id === id
}
