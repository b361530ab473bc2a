// The people and programs of one fintech, on a gateway that can be backed up and restored under them.

import { expect } from 'vitest'
import { openSandboxDatabase } from '../../gateway/app/sandbox/database.ts'
import { seed } from '../../gateway/app/sandbox/seed.ts'
import { connect } from '../../gateway/platform/database.ts'
import { createRegistry } from '../../rails/index.ts'
import { hiddenFields, signIn } from '../console/visitor.ts'
import { apiAt } from '../support/api.ts'
import { createDatabase } from '../support/database.ts'

export const pick = (choices, dice) => choices[dice % choices.length]

export async function openOffice(rig) {
  let url = await createDatabase()
  let backupUrl
  /** How to do again each thing that has been done since the backup, in order. */
  let sinceBackup = []
  const office = { reached: new Set(), did: (repeat) => sinceBackup.push(repeat) }

  async function switchTo(open) {
    await rig.switchTo(open)
    office.clerk = await signIn(rig.url, rig.keys.operator)
    office.approver = apiAt(rig.url, rig.keys.approver)
  }
  await switchTo(async () => {
    const opened = await openSandboxDatabase(rig.dataDir, url)
    await seed(opened.db, rig.keys, createRegistry().all, new Date())
    return opened
  })

  return Object.assign(office, {
    async backUp() {
      await switchTo(async () => {
        backupUrl = await createDatabase(url)
        return connect(url)
      })
      sinceBackup = []
    },

    /** As the runbook has it: resume, and repeat what was lost, here by whichever route the dice choose. */
    async restore(dice) {
      url = await createDatabase(backupUrl)
      await switchTo(() => connect(url))
      const [halt] = await rig.openCases('kind=chain_diverged')
      await rig.until(async () => (await rig.resolve(halt, 'resume')).status).toBe(200)
      for (const [index, repeat] of sinceBackup.entries()) await repeat(dice + index)
    },

    /** Opens an account with no idempotency key, which must get its id back after a restore. */
    async openAccount(name) {
      const holder = { name, country: 'DE', currency: 'EUR' }
      async function open(dice) {
        if (dice % 2) return (await rig.post('/v1/accounts', holder, { idempotencyKey: null })).id
        const form = { ...hiddenFields(await office.clerk.get('/accounts/new')), ...holder }
        return (await office.clerk.post('/accounts/new', form)).location.split('/').at(-1)
      }
      const id = await open(name.length)
      office.did(async (dice) => expect(await open(dice)).toBe(id))
      return rig.get(`/v1/accounts/${id}`)
    },
  })
}
