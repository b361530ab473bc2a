import { buildIndex } from '../../gateway/screening/matching/build.ts'
import { openIndex } from '../../gateway/screening/matching/index.ts'

/** An index of these lists, with `search` for when only the matches matter. */
export function indexOfLists(lists) {
  const examine = openIndex(buildIndex(lists))
  return { examine, search: (query) => examine(query).matches }
}

export const indexOf = (entries) => indexOfLists({ ofac: entries })

export type NameIndex = ReturnType<typeof indexOf>
