import { hash } from 'node:crypto'

/** Draws that depend only on the seed and the `purpose`, so a longer workload meets the same faults. */
export function createRandom(seed, purpose) {
  let draws = 0
  const next = () => Number.parseInt(hash('sha256', `${seed} ${purpose} ${draws++}`).slice(0, 8), 16) / 2 ** 32
  const between = (min, max) => min + Math.floor(next() * (max - min + 1))
  return {
    between,
    chance: (share) => next() < share,
    pick: (choices) => choices[between(0, choices.length - 1)],
  }
}
