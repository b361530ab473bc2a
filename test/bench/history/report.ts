import { unmeasured } from './unmeasured.ts'

const number = (value, digits = 0) =>
  value.toLocaleString('en-US', { minimumFractionDigits: digits, maximumFractionDigits: digits })
const ratioOf = (short, long) => Math.max(long, 1) / Math.max(short, 1)

/** Two surveys side by side, with those that grew most first. */
export function historyTable(short, long) {
  const rows = Object.entries(long.costs)
    .map(([name, cost]) => ({ name, before: short.costs[name], after: cost }))
    .map((row) => ({
      ...row,
      ms: ratioOf(row.before.ms, row.after.ms),
      pages: ratioOf(row.before.pages, row.after.pages),
    }))
    .sort((a, b) => b.pages - a.pages)
  const width = Math.max(...rows.map(({ name }) => name.length))
  const line = (name, ...cells) => name.padEnd(width) + cells.map((cell) => cell.padStart(9)).join('')
  const median = (figure) => number(rows.map((row) => row[figure]).sort((a, b) => a - b)[rows.length >> 1], 2)
  return [
    `Every route and task, with ${number(short.stored)} transfers stored and with ${number(long.stored)}. Pages are those that Postgres reads.`,
    '',
    line('', 'ms', 'ms', 'ratio', 'pages', 'pages', 'ratio'),
    ...rows.map(({ name, before, after, ms, pages }) =>
      line(
        name,
        number(before.ms, 1),
        number(after.ms, 1),
        number(ms, 2),
        number(before.pages),
        number(after.pages),
        number(pages, 2),
      ),
    ),
    line(`The median of ${rows.length}`, '', '', median('ms'), '', '', median('pages')),
    '',
    'Not measured:',
    ...Object.entries(unmeasured).map(([reason, routes]) => `  ${reason}: ${routes.join(', ')}`),
  ].join('\n')
}
