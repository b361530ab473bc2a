import type { RailStore } from './rail.ts'

const listSizeMax = 1_000

/** A store for tests. Values pass through JSON, as they do on their way to the gateway's database. */
export function memoryStore(now: () => Date = () => new Date()): RailStore {
  const entries = new Map<string, { json: string; forgetAtMs: number }>()

  function read<Value>(name: string): Value | undefined {
    const entry = entries.get(name)
    return entry && entry.forgetAtMs > now().getTime() ? JSON.parse(entry.json) : undefined
  }

  function write(name: string, value: unknown, keepMs = Number.POSITIVE_INFINITY): void {
    if (value === undefined) entries.delete(name)
    else entries.set(name, { json: JSON.stringify(value), forgetAtMs: now().getTime() + keepMs })
  }

  return {
    get: async (name) => read(name),
    set: async (name, value, options) => write(name, value, options?.keepMs),
    async update<Value>(name: string, change: (value: Value | undefined) => Value, options?: { keepMs?: number }) {
      const value = change(read(name))
      write(name, value, options?.keepMs)
      return value
    },
    delete: async (name) => write(name, undefined),
    async list<Value>(prefix: string, { after }: { after?: string } = {}) {
      const names = [...entries.keys()].filter((name) => name.startsWith(prefix) && (!after || name > after))
      return names
        .sort()
        .flatMap((name) => {
          const value = read<Value>(name)
          return value === undefined ? [] : [{ name, value }]
        })
        .slice(0, listSizeMax)
    },
  }
}
