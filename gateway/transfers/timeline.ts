import { type Happening, happenings, type Mark, type StepName, stepNames } from './transfer.ts'

export interface TimelineEntry {
  step: StepName
  happening: Happening
  at: Date
}

// A timeline is rewritten with every step of every transfer, so it is stored small: one word for each entry,
// made of the step's and the happening's positions in their lists and the epoch milliseconds, all in base 36.

export function encodeMarks(marks: Mark[]): string {
  let text = ''
  for (const { step, happening, at } of marks) {
    text += `${stepNames.indexOf(step)}${happenings.indexOf(happening).toString(36)}${encodeTime(at)} `
  }
  return text
}

/** All the marks of a commit have one time, and base 36 is slow. */
const encodedTimes = new WeakMap<Date, string>()

function encodeTime(at: Date): string {
  if (!encodedTimes.has(at)) encodedTimes.set(at, at.getTime().toString(36))
  return encodedTimes.get(at) as string
}

export const decodeTimeline = (text: string): TimelineEntry[] =>
  text
    .split(' ')
    .slice(0, -1)
    .map((word) => ({
      step: stepNames[Number(word[0])] as StepName,
      happening: happenings[Number.parseInt(word.slice(1, 2), 36)] as Happening,
      at: new Date(Number.parseInt(word.slice(2), 36)),
    }))
