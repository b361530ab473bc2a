// When one commit records the same thing of many transfers, such as an event or a screening, it stores one row for the
// whole run of them. That spares a row and its index entries for each transfer.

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
