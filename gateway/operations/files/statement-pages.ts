import type { BankStatement } from '../../../rails/index.ts'

/** A statement, or those of its pages that follow each other in one file. */
export type Joined = BankStatement & {
  firstPage: number
  /** The page that must come next, if the last is not among them. */
  nextPage: number | null
}

const pageNumber = ({ page }: BankStatement): number => page?.number ?? 1

/** A page opens and closes at interim balances, except where the whole statement does. */
function alone(statement: BankStatement): Joined {
  const { page, opening, closing, interim } = statement
  if (!page) return { ...statement, firstPage: 1, nextPage: null }
  const [start, end] = page.number > 1 ? interim : [undefined, interim.at(-1)]
  return {
    ...statement,
    opening: start ?? opening,
    closing: page.isLast ? closing : (end ?? closing),
    firstPage: page.number,
    nextPage: page.isLast ? null : page.number + 1,
  }
}

/** One account may hold several currencies, each with statements of its own. */
const goesOnIn = ({ account, currency, nextPage }: Joined, page: Joined): boolean =>
  account === page.account && currency === page.currency && nextPage === page.firstPage

/** Joins each statement's pages, in whatever order the file has them. */
export function joinPages(statements: BankStatement[]): Joined[] {
  const joined: Joined[] = []
  for (const next of statements.toSorted((a, b) => pageNumber(a) - pageNumber(b)).map(alone)) {
    const awaiting = joined.filter((earlier) => goesOnIn(earlier, next))
    // Some banks give each page an id of its own.
    const start = awaiting.find(({ id }) => id === next.id) ?? awaiting[0]
    const { closing, nextPage } = next
    if (start) Object.assign(start, { closing, nextPage, entries: start.entries.concat(next.entries) })
    else joined.push(next)
  }
  return joined
}
