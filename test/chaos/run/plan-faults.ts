import { faults } from './faults.ts'

const twice = ['kill -9', 'reorg', 'days pass on the rails', 'COMMIT answers lost', 'partner blacklisted']
const once = ['gateway lost for good', 'providers switched']
const extras = 4

/** Each of these can strand a job for seconds. If they came first, no transfer would reach a rail during the storm. */
const stranding = /kill|SIGSTOP|lost for good|Postgres|database|COMMIT|silent/

/** Every fault once, some twice and a few more at random, each at its own moment. */
export function planFaults(random, stormMs) {
  const repeatable = Object.keys(faults).filter((name) => !once.includes(name))
  const names = [...Object.keys(faults), ...twice, ...Array.from({ length: extras }, () => random.pick(repeatable))]
  function momentOf(name) {
    // Early enough that the new providers get transfers, and late enough that the old ones have some.
    if (name === 'providers switched') return random.between(stormMs / 6, stormMs / 3)
    return random.between(stranding.test(name) ? stormMs / 3 : 500, stormMs - 2_000)
  }
  return names.map((name) => ({ name, atMs: momentOf(name) })).sort((a, b) => a.atMs - b.atMs)
}
