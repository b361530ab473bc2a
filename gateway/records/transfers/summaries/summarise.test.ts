import { expect, test } from 'vitest'
import { useSaga } from '../../../../test/support/saga.ts'
import { hasUnsummarised, summariseSlice } from './summarise.ts'

const saga = useSaga()

test('one slice is all there is to summarise of no transfers, and of a few', async () => {
  expect([await hasUnsummarised(saga.db), await summariseSlice(saga.db)]).toEqual([false, true])
  await saga.accept({}, {})
  expect([await hasUnsummarised(saga.db), await summariseSlice(saga.db)]).toEqual([true, true])
  expect(await hasUnsummarised(saga.db)).toBe(false)
})
