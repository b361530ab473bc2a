import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { hasPostgres } from '../../support/database.ts'
import { paths } from '../sweep/paths.ts'
import { openStage } from '../sweep/stage.ts'
import { check, rules } from './check.ts'
import { partsOf, plants, takeOverSettlement } from './plants.ts'

test('every rule has a violation to catch', () => {
  expect(Object.keys(plants).sort()).toEqual(Object.keys(rules).sort())
})

test('the checker imports nothing from outside its own folder but viem', () => {
  const reached = new Set(['./check.ts', './evidence.ts', './lookout.ts'])
  const isOwn = (name) => name.startsWith('./')
  for (const name of reached) {
    const source = isOwn(name) ? readFileSync(new URL(name, import.meta.url), 'utf8') : ''
    for (const [, imported] of source.matchAll(/\b(?:from |import\()'([^']+)'/g)) reached.add(imported)
  }
  expect([...reached].filter((name) => !isOwn(name))).toEqual(['viem'])
})

describe.skipIf(!hasPostgres)('on the evidence of a real run', () => {
  let evidence
  beforeAll(async () => {
    const stage = await openStage()
    try {
      await stage.play('paid', paths.forward['paid at once'].play)
      await stage.play('recalled', paths.cancel['recalled from the rail'].play)
      await stage.play('refunded', paths.compensating['rejected by the rail, and repaid by the partner'].play)
      await stage.play('retried', paths.attempts['paid at the second attempt'].play)
      await stage.play('lost', paths.operator['refunded in silence, and paid all the same'].play)
      await stage.play('frozen', paths.freeze['unfrozen once it is settled'].play)
      await stage.play('adjusted', paths.office['an adjustment'].play)
      await stage.play('blocked', paths.block['blocked once it was cancelled'].play)
      await stage.play('released', paths.block['blocked, and released'].play)
      evidence = await stage.evidence()
    } finally {
      await stage.stop()
    }
  })

  test('no rule is violated', () => {
    expect(check(evidence)).toEqual([])
  })

  test('any transfer that a backup held unsettled may take its settlement over', () => {
    const restored = partsOf(structuredClone(evidence))
    takeOverSettlement(restored)
    expect(check({ ...restored, unsettledInBackup: [restored.paid.transfer.id] })).toEqual([])
    expect(check({ ...restored, unsettledInBackup: [restored.refunded.transfer.id] })).toHaveLength(1)
  })

  const cases = Object.entries(plants).flatMap(([rule, ways]) => Object.entries(ways).map((way) => [rule, ...way]))
  test.each(cases)('"%s" catches %s', (rule, _name, plant) => {
    const tampered = { ...structuredClone(evidence), submissions: [] }
    plant(partsOf(tampered))
    expect(check(tampered).map((violation) => violation.rule)).toContain(rule)
  })
})
