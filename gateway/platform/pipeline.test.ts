import { sql } from 'drizzle-orm'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { engines, openDatabase } from '../../test/support/database.ts'
import { pipelined } from './pipeline.ts'

describe.each(engines)('on %s', (engine) => {
  let connection
  const write = async (tx, number) => void (await tx.execute(sql`insert into written (number) values (${number})`))
  const written = async () =>
    (await connection.db.execute(sql`delete from written returning number, place`))
      .toSorted((a, b) => a.place - b.place)
      .map(({ number }) => number)
  const run = (work) => connection.db.transaction((tx) => pipelined((meanwhile) => work(tx, meanwhile)))

  beforeAll(async () => {
    connection = await openDatabase(engine)
    await connection.db.execute(sql`create table written (number int check (number > 0), place serial)`)
  })
  afterAll(() => connection.close())

  test('writes run in the order that they were started, and a later read sees them', async () => {
    const seen = await run(async (tx, meanwhile) => {
      for (const number of [3, 1, 2]) meanwhile(write(tx, number))
      return (await tx.execute(sql`select from written`)).length
    })
    expect([seen, await written()]).toEqual([3, [3, 1, 2]])
  })

  test('a write that fails undoes all, and is the error, although the work ended well or met its aftermath', async () => {
    for (const readsOn of [false, true]) {
      const failure = await run(async (tx, meanwhile) => {
        for (const number of [1, 0, 2]) meanwhile(write(tx, number))
        if (readsOn) await tx.execute(sql`select 1`)
      }).catch((error) => error.cause)
      expect([failure.code, await written()]).toEqual(['23514', []])
    }
  })

  test('a write of several statements is outlasted by a failure, so none of it commits by itself', async () => {
    let slow
    const failing = run(async (tx, meanwhile) => {
      slow = write(tx, 1).then(() => write(tx, 2).then(() => write(tx, 3)))
      meanwhile(slow)
      throw new Error('A bug.')
    })
    await expect(failing).rejects.toThrow('A bug.')
    await slow
    expect(await written()).toEqual([])
  })
})
