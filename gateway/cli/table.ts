/** Columns for the terminal, without borders, so that `grep` and `awk` can read them. */
export function table(headings: string[], rows: (string | null)[][]): string {
  const lines = [headings, ...rows.map((row) => row.map((cell) => cell ?? '-'))]
  const widths = headings.map((_, column) => lines.reduce((max, line) => Math.max(max, line[column]?.length ?? 0), 0))
  const aligned = lines.map((line) => line.map((cell, column) => cell.padEnd(widths[column] ?? 0)))
  return aligned.map((line) => line.join('  ').trimEnd()).join('\n')
}
