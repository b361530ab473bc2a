export const mebibyte = 1024 * 1024

/** The bytes that are in memory for each holder, and for all. */
export class Tally {
  private readonly byHolder = new Map<string, number>()
  private all = 0

  get total(): number {
    return this.all
  }

  of(holder: string): number {
    return this.byHolder.get(holder) ?? 0
  }

  add(holder: string, bytes: number): void {
    const held = this.of(holder) + bytes
    if (held === 0) this.byHolder.delete(holder)
    else this.byHolder.set(holder, held)
    this.all += bytes
  }
}
