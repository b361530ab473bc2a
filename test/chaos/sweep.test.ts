import { describe, test } from 'vitest'
import { hasPostgres } from '../support/database.ts'
import { check } from './checker/check.ts'
import { paths } from './sweep/paths.ts'
import { openStage } from './sweep/stage.ts'
import { modes } from './sweep/tripwire.ts'

describe.skipIf(!hasPostgres).concurrent('whichever commit or call fails, or loses its answer', () => {
  test.for(Object.keys(paths))(
    'each %s path ends as it would have, and the witnesses agree',
    { timeout: 600_000 },
    async (group, { expect, onTestFinished, annotate }) => {
      const stage = await openStage()
      onTestFinished(stage.stop)

      for (const [name, { play, ends }] of Object.entries(paths[group])) {
        // The first run makes calls that a process makes only once.
        await stage.play(`${name}: rehearsal`, play)
        const { points } = await stage.play(`${name}: recording`, play)
        expect(points).not.toEqual([])

        for (const [index, point] of points.entries()) {
          for (const mode of modes) {
            const run = stage.play(`${name}: point ${index} ${mode}`, play, { point, mode })
            await expect(run, `${name}: ${point} ${mode}`).resolves.toMatchObject({ fired: true, status: ends })
          }
        }
        await annotate(`${name}: ${points.length} points`)
      }
      expect(check(await stage.evidence())).toEqual([])
    },
  )
})
