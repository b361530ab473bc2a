// A timeline is rewritten with every step of every transfer, so it is stored as short text, with one word for each entry.
// A word is the step's code, the event's code, and the milliseconds since the transfer was accepted, signed and in base 36.
// A word that gives no time has the time of the word before it.
// The codes are stored, so they never change. They say nothing of the order of the steps, which is in `saga/steps.ts`.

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
  cancel_requested: 'c',
  cancel_too_late: 'd',
  part_returned: 'e',
} as const

export type StepName = keyof typeof stepCodes
export type TimelineEvent = keyof typeof eventCodes

export const timelineEvents = Object.keys(eventCodes) as TimelineEvent[]

export interface TimelineEntry {
  step: StepName
  event: TimelineEvent
  at: Date
}

export function encodeTimeline(entries: TimelineEntry[], acceptedAt: Date): string {
  let text = ''
  let before: Date | undefined
  for (const { step, event, at } of entries) {
    const ms = at.getTime() - acceptedAt.getTime()
    text += `${stepCodes[step]}${eventCodes[event]}${at === before ? '' : `${ms < 0 ? '' : '+'}${ms.toString(36)}`} `
    before = at
  }
  return text
}

const namesByCode = (codes: Record<string, string>): Map<string | undefined, string> =>
  new Map(Object.entries(codes).map(([name, code]) => [code, name]))

const [stepsByCode, eventsByCode] = [namesByCode(stepCodes), namesByCode(eventCodes)]

export function decodeTimeline(text: string, acceptedAt: Date): TimelineEntry[] {
  let at = acceptedAt
  return text
    .split(' ')
    .slice(0, -1)
    .map((word) => {
      const time = word.slice(2)
      if (time) at = new Date(acceptedAt.getTime() + Number.parseInt(time, 36))
      return { step: stepsByCode.get(word[0]) as StepName, event: eventsByCode.get(word[1]) as TimelineEvent, at }
    })
}
