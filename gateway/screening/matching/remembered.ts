const generationSize = 25_000

/** Whole names seldom repeat, but their words do. Two generations forget what is unused, for less than an LRU costs. */
export function remembered<Value, Hint = void>(
  lookUp: (word: string, hint: Hint) => Value,
): (word: string, hint: Hint) => Value {
  let recent = new Map<string, Value>()
  let older = new Map<string, Value>()
  return (word, hint) => {
    let value = recent.get(word)
    if (value === undefined) {
      value = older.get(word) ?? lookUp(word, hint)
      if (recent.size === generationSize) [older, recent] = [recent, new Map()]
      recent.set(word, value)
    }
    return value
  }
}
