import { z } from 'zod'
import { Problem } from '../../platform/problem.ts'
import { type CheckedList, checkList } from '../../screening/lists/check-list.ts'
import type { ListEntry } from '../../screening/matching/entry.ts'
import { parseJson, validate } from '../read-request.ts'
import { entryBody, listBody } from '../schemas/screenings.ts'

/** The largest list that fits in memory has fewer JSON values than this. */
const valuesMax = 1_000_000

const envelope = listBody.extend({ entries: z.custom<unknown[]>(Array.isArray, 'Give a JSON array.') })

/** Parses and checks an uploaded sanctions list. It runs in the pool. */
export function readListBody(bytes: Buffer): { list?: string; contents: CheckedList; shrinkReason?: string } {
  const { list, entries, allow_smaller: shrinkReason } = validate(envelope, parseJson(bytes, valuesMax))
  return { list, contents: checkList(entries.map(readEntry)), shrinkReason }
}

/** Entries are validated one at a time, so that the first fault ends the work. */
function readEntry(given: unknown, at: number): ListEntry {
  try {
    return validate(entryBody, given)
  } catch (error) {
    throw error instanceof Problem ? error.under(`entries.${at}`) : error
  }
}
