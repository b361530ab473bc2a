// A timeline is rewritten with every step of every transfer, so it is stored small: one word for each entry, made of
// its step's code, its event's code and the epoch milliseconds in base 36. A code is stored, so it never changes.
// It says nothing of the order of the steps, which is `saga/steps.ts`.

export const stepCodes = { hold: '0', screen: '1', reserve: '2', swap: '3', settle: '4', payout: '5' } as const

const eventCodes = {
  done: '0',
  refused: '1',
  sent_to_review: '2',
  approved: '3',
  submitted: '4',
  reverted: '5',
  cancelled: '6',
  undone: '7',
  undo_refused: '8',
  resumed: '9',
  returned: 'a',
  attempt_failed: 'b',
} as const

export type StepName = keyof typeof stepCodes
export type TimelineEvent = keyof typeof eventCodes

export const timelineEvents = Object.keys(eventCodes) as TimelineEvent[]

export interface TimelineEntry {
  step: StepName
  event: TimelineEvent
  at: Date
}

export function encodeTimeline(entries: TimelineEntry[]): string {
  let text = ''
  for (const { step, event, at } of entries) text += `${stepCodes[step]}${eventCodes[event]}${encodeTime(at)} `
  return text
}

/** All the entries of a commit have one time, and base 36 is slow. */
const encodedTimes = new WeakMap<Date, string>()

function encodeTime(at: Date): string {
  if (!encodedTimes.has(at)) encodedTimes.set(at, at.getTime().toString(36))
  return encodedTimes.get(at) as string
}

const namesByCode = (codes: Record<string, string>): Map<string | undefined, string> =>
  new Map(Object.entries(codes).map(([name, code]) => [code, name]))

const [stepsByCode, eventsByCode] = [namesByCode(stepCodes), namesByCode(eventCodes)]

export const decodeTimeline = (text: string): TimelineEntry[] =>
  text
    .split(' ')
    .slice(0, -1)
    .map((word) => ({
      step: stepsByCode.get(word[0]) as StepName,
      event: eventsByCode.get(word[1]) as TimelineEvent,
      at: new Date(Number.parseInt(word.slice(2), 36)),
    }))
