import { order } from '../../support/api.ts'
import { createBackOffice } from '../back-office.ts'

/** A freeze opens these, and they are decided when it ends. */
export const freezeCases = ['account_frozen', 'compensation_refused', 'return_in_suspense']

/** Long enough for a settlement to be confirmed. */
const frozenForMs = 6_000

/** What the back office does in the storm: it books, trades and adjusts, and freezes a sender in mid-payroll. */
export async function workInOffice(world, random, stormMs) {
  const { client, operator, pause } = world
  const office = createBackOffice({ ...world, told: client.told })
  const aWhile = () => pause(random.between(0, stormMs / 5))

  async function keepBooks() {
    const account = await office.openAccount('office')
    const entries = await office.importStatement('office', account)
    await aWhile().then(() => office.bookEntries('office', account, entries))
    await aWhile().then(() => office.withdrawAndReverse('office', account))
    await aWhile().then(() => office.adjust('office', account))
    await aWhile().then(async () => office.trade(await office.findMovement()))
  }

  async function freezeSender(afterMs) {
    const account = await client.openAccount(
      'frozen',
      { name: 'Paul Renner', country: 'DE', currency: 'EUR' },
      '900.00',
    )
    const orders = ['mpesa', 'nip', 'sepa_instant'].map((rail) => order({ rail }))
    await client.sendBatch('frozen', account, orders)
    await pause(afterMs)
    await office.freezeWhile(account, () => pause(frozenForMs))
    const held = (await operator.openCases()).filter(({ kind }) => freezeCases.slice(1).includes(kind))
    for (const item of held) await operator.decide(item, { decision: 'retry' })
  }

  const freezeAfterMs = random.pick([0, 300, 1_000])
  await Promise.all([aWhile().then(() => freezeSender(freezeAfterMs)), keepBooks()])
}

/** A chore that writes off part of the first debt that it finds. Most debts arise late, and are repaid within seconds. */
export function writeOffOnce(world) {
  const office = createBackOffice({ ...world, told: world.client.told })
  let [isDone, tries] = [false, 0]
  return async () => {
    if (!isDone) isDone = await office.writeOff(`try ${++tries}`)
  }
}
