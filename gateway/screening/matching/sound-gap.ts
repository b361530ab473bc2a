// Costs are in hundredths of an edit. What transliteration often changes costs less than a whole one.
const wholeEdit = 100
const swapCosts = new Uint8Array(128 * 128).fill(wholeEdit)
const lossCosts = new Uint8Array(128).fill(wholeEdit)

function setSwapCost(groups: string, cost: number): void {
  for (const group of groups.split(' ')) {
    for (const a of Buffer.from(group)) for (const b of Buffer.from(group)) swapCosts[a * 128 + b] = cost
  }
}
setSwapCost('gk gh kh kx hx sx sz jz jg ji jh jx dt bp bv fv fp uv', 60)
setSwapCost('aeiou', 50)
setSwapCost('ae ei ou', 35)
for (const letter of Buffer.from('aeiouh')) lossCosts[letter] = 50

const swapCost = (a: number, b: number): number => (a === b ? 0 : (swapCosts[a * 128 + b] ?? wholeEdit))
const lossCost = (letter: number): number => lossCosts[letter] ?? wholeEdit

// The first sound of a word is the one on which its spellings agree most.
const otherStartFactor = 1.4
const lengthMax = 40

/** How unlike two sounds are, as edits for each letter, or Infinity if they are different words. */
export function soundGap(a: string, b: string): number {
  if (a === b) return 0
  const length = Math.max(a.length, b.length)
  const limit = costLimit(length)
  const lengthGap = Math.abs(a.length - b.length)
  if (length > lengthMax || lengthGap * 50 > limit) return Infinity
  const start = swapCost(a.charCodeAt(0), b.charCodeAt(0)) === wholeEdit ? otherStartFactor : 1
  return (start * editCost(a, b, limit)) / (wholeEdit * length)
}

function costLimit(length: number): number {
  if (length <= 2) return 0
  if (length === 3) return 50
  if (length <= 5) return 100
  return length <= 8 ? 125 : 175
}

/** Damerau-Levenshtein distance, or Infinity once it exceeds the limit. Distance packages cannot weigh each letter. */
function editCost(a: string, b: string, limit: number): number {
  // Each row of the table needs only the two before it.
  let older: number[] = []
  let above = [0]
  for (let j = 0; j < b.length; j++) above.push((above[j] ?? 0) + lossCost(b.charCodeAt(j)))
  for (let i = 0, lastX = 0; i < a.length; i++) {
    const x = a.charCodeAt(i)
    const lossOfX = lossCost(x)
    let cost = (above[0] ?? 0) + lossOfX
    let least = cost
    const row = new Array<number>(b.length + 1)
    row[0] = cost
    for (let j = 0, lastY = 0; j < b.length; j++) {
      const y = b.charCodeAt(j)
      cost = Math.min((above[j] ?? 0) + swapCost(x, y), (above[j + 1] ?? 0) + lossOfX, cost + lossCost(y))
      if (x === lastY && y === lastX) cost = Math.min(cost, (older[j - 1] ?? 0) + wholeEdit)
      row[j + 1] = cost
      least = Math.min(least, cost)
      lastY = y
    }
    if (least > limit) return Infinity
    older = above
    above = row
    lastX = x
  }
  const total = above[b.length] ?? 0
  return total > limit ? Infinity : total
}
