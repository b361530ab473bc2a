import { mutants } from './mutants.ts'
import { openPatchedSuite } from './patched-suite.ts'

/** An `expect` that saw the wrong thing. A crash, Node's own `assert` or a poll that timed out could mean anything. */
const isWrongBehaviour = ({ name, code, message, cause }) =>
  name === 'AssertionError' &&
  code !== 'ERR_ASSERTION' &&
  !/did not succeed in time/.test(`${message} ${cause?.message}`)

const describe = ({ state, errors }) => (errors?.[0] ? `${errors[0].name}: ${errors[0].message.split('\n')[0]}` : state)

/** Gives how each test caught the mutant, or throws if one did not. */
async function check({ patches, caughtBy }, suite, unpatched) {
  const results = await suite.run(caughtBy, patches)
  return caughtBy.map((test, index) => {
    const [before, after] = [unpatched.get(test), results[index]]
    const title = test.join(' > ')
    if (before.state !== 'passed') throw new Error(`${title}\n  does not pass without the patch: ${describe(before)}`)
    if (!after.errors?.some(isWrongBehaviour)) throw new Error(`${title}\n  fails no expectation: ${describe(after)}`)
    return `${title}\n    ${describe(after)}`
  })
}

const suite = await openPatchedSuite()
let failed = 0
try {
  const tests = mutants.flatMap(({ caughtBy }) => caughtBy)
  const unpatched = new Map((await suite.run(tests)).map((result, index) => [tests[index], result]))
  for (const mutant of mutants) {
    try {
      console.log([`✓ ${mutant.name}`, ...(await check(mutant, suite, unpatched))].join('\n  '))
    } catch (error) {
      failed++
      console.log(`✗ ${mutant.name}\n  ${error.message}`)
    }
  }
} finally {
  await suite.close()
}
console.log(`${mutants.length - failed} passed, ${failed} failed`)
// Vitest has set a failing code for the tests that were meant to fail.
process.exitCode = failed > 0 ? 1 : 0
