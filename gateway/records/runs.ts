// A row costs some ninety bytes with its index. So what a commit says alike of many transfers is stored as one row.

export type Run<Item> = [Item, ...Item[]]

/** Groups neighbours, and keeps their order. */
export function runsOf<Item>(items: Item[], continues: (run: Run<Item>, next: Item) => boolean): Run<Item>[] {
  const runs: Run<Item>[] = []
  for (const item of items) {
    const run = runs.at(-1)
    if (run && continues(run, item)) run.push(item)
    else runs.push([item])
  }
  return runs
}

/** The text of an array, or null for an empty one, which takes no room. */
export const listOrNull = (numbers: number[]): string | null => (numbers.length > 0 ? `{${numbers}}` : null)
