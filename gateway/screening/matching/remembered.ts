const wordsMax = 30_000

/** Whole names seldom repeat, but their words do. Forgetting all at once costs less than keeping them in order of use. */
export function remembered<Value, Hint = void>(
  lookUp: (word: string, hint: Hint) => Value,
): (word: string, hint: Hint) => Value {
  const recent = new Map<string, Value>()
  return (word, hint) => {
    let value = recent.get(word)
    if (value === undefined) {
      if (recent.size === wordsMax) recent.clear()
      value = lookUp(word, hint)
      recent.set(word, value)
    }
    return value
  }
}
