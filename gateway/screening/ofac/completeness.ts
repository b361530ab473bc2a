import { type ListFile, listError } from './read-rows.ts'

// About half of OFAC's entries have an alias. Even its fleets of ships leave no gap as long as this.
const entriesWithoutAliasMax = 500

/**
 * A file that is cut between two rows is still good CSV. Both files are in order of entry number, so each shows a cut
 * in the other.
 */
export function refuseCutOffList(sdn: ListFile, alt: ListFile, hasAliases: boolean): void {
  const lastEntry = highestNumber(sdn)
  const stray = alt.rows.find((row) => Number(row.id) > lastEntry)
  if (stray !== undefined) {
    const cause = `the list ends at entry ${lastEntry}, but line ${stray.line} of ${alt.path} has an alias for entry ${stray.id}, so it is cut off or older than its aliases`
    throw listError(sdn.path, sdn.rows.at(-1)?.line, cause)
  }

  if (!hasAliases) return
  const lastAliased = highestNumber(alt)
  const bare = sdn.rows.filter((row) => Number(row.id) > lastAliased).length
  const lostEndMark = sdn.hasEndMark && !alt.hasEndMark
  if (bare > (lostEndMark ? 0 : entriesWithoutAliasMax)) {
    const cause = `the last ${bare} entries of the list have no aliases here, so the file is cut off or older than the list`
    throw listError(alt.path, alt.rows.at(-1)?.line ?? 1, cause)
  }
}

/** A cut in the last few rows shows only as a lost end mark, but so does an edit by hand. */
export function endMarkWarnings(sdn: ListFile, alt: ListFile): string[] {
  if (sdn.hasEndMark === alt.hasEndMark) return []
  const { path } = sdn.hasEndMark ? alt : sdn
  return [`${path} lacks the 0x1A byte that ends OFAC's files. Unless it was edited, its last rows may be missing.`]
}

function highestNumber(file: ListFile): number {
  return file.rows.reduce((highest, row) => Math.max(highest, Number(row.id)), 0)
}
