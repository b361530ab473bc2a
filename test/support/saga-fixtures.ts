import { vi } from 'vitest'
import { payoutStateOf } from '../../gateway/records/transfers/payout.ts'
import { money } from '../../ledger/money.ts'

export const noon = new Date('2027-01-04T12:00:00Z')
export const [second, minute, hour] = [1_000, 60_000, 3_600_000]

/** The time `ms` after noon, in epoch milliseconds. */
export const after = (ms) => noon.getTime() + ms

export const recipient = { name: 'Amina Otieno', account: { phone: '+254712345678' }, country: 'KE' }

/** €1,000.00 to an account in shillings or in euros. */
export function thousandEurosTo(currency) {
  const [principal, spread, usdc, receive] = {
    KES: [98_917n, 597n, 1_150_193_260n, 14_878_900n],
    EUR: [99_514n, 0n, 1_157_139_535n, 99_514n],
  }[currency]
  return {
    send: money(100_000n, 'EUR'),
    principal: money(principal, 'EUR'),
    fees: { corridor: money(485n, 'EUR'), network: money(1n, 'EUR'), fxSpread: money(spread, 'EUR') },
    usdc: money(usdc, 'USDC'),
    receive: money(receive, currency),
  }
}

/** A transfer in memory, for code that needs no database. */
export function transferAt(step, given = {}, { sequence = 1, ...order } = {}) {
  const progress = {
    version: 3,
    status: 'processing',
    step,
    dueAt: 0,
    listVersion: 1,
    attempts: [],
    payout: payoutStateOf(given.attempts ?? []),
    ...given,
  }
  return {
    sequence,
    id: `tr_${String(sequence).padStart(32, '0')}`,
    rail: 'mpesa',
    partner: 'kenya',
    provider: 'scripted-mpesa',
    recipient,
    reference: 'Rent',
    ...thousandEurosTo('KES'),
    ...order,
    progress,
    stored: progress,
    unsavedTimeline: [],
  }
}

/** Attempts in these states, in order. */
export const attemptsIn = (...states) =>
  states.map((state, index) => ({ number: index + 1, provider: 'scripted-mpesa', state }))

export const answers = {
  paid: { kind: 'paid', receipt: 'R1' },
  pending: { kind: 'pending' },
  rejected: { kind: 'rejected', code: 'account_closed', nativeCode: 'AC04' },
  recalled: { kind: 'recalled' },
  returned: { kind: 'returned', receipt: 'R1', code: 'account_closed', nativeCode: 'AC04' },
  failed: { kind: 'failed', code: 'other', nativeCode: 'UNSPECIFIED' },
  try_later: { kind: 'try_later', code: 'limit_reached', nativeCode: '4' },
  unavailable: { kind: 'try_later', code: 'rail_unavailable', nativeCode: '503' },
  throttled: { kind: 'try_later', code: 'rate_limited', nativeCode: '429' },
  unauthorized: { kind: 'unauthorized' },
  not_found: { kind: 'not_found' },
  conflict: { kind: 'conflict' },
  unknown: { kind: 'unknown' },
}

/** A rail that pays whatever it is sent until a test says otherwise. Its statement is `lines`, two to a page. */
export function scriptedRail(name = 'scripted-mpesa') {
  const lines = []
  return {
    name,
    lines,
    submit: vi.fn(async () => answers.paid),
    status: vi.fn(async () => answers.not_found),
    recall: vi.fn(async () => answers.recalled),
    statement: vi.fn(async (cursor) => {
      const page = lines.slice(Number(cursor), Number(cursor) + 2)
      return { lines: page, cursor: String(Number(cursor) + page.length) }
    }),
  }
}
