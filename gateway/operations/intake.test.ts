import { expect, test } from 'vitest'
import { nextToAccept } from './intake.ts'

const commitsFor = (sizes) =>
  nextToAccept(sizes.map((length) => ({ request: { priced: { length } } }))).map((commit) =>
    commit.map(({ request }) => request.priced.length),
  )

test.each([
  ['a lone request', [1], [[1]]],
  ['a lone payroll', [5_000], [[5_000]]],
  ['the oldest, and then the smallest that fit', [900, 5_000, 600, 1, 500], [[900, 1, 500]]],
  ['small requests before a payroll that is older', [5_000, 5_000, 20, 1], [[1, 20], [5_000]]],
  ['the oldest of two payrolls', [5_000, 2_000], [[5_000]]],
])('the next commits take %s', (_, waiting, commits) => {
  expect(commitsFor(waiting)).toEqual(commits)
})
