import { once } from 'node:events'
import { accountOn, order } from '../../support/api.ts'
import { createBackOffice } from '../back-office.ts'

/** A freeze opens these, and they are decided when it ends. */
export const freezeCases = ['account_frozen', 'compensation_refused', 'return_in_suspense']

/** Long enough for a settlement to be confirmed. */
const frozenForMs = 6_000
/** More than a provider takes at once. */
const payrollSize = 30
const railWaitMaxMs = 15_000

/** What the back office does in the storm: it books, trades and adjusts, and stops payrolls by a freeze, a list and a cancel. */
export async function workInOffice(world, random, stormMs) {
  const { client, operator, fleet, pause } = world
  const office = createBackOffice({ ...world, told: client.told })
  const aWhile = () => pause(random.between(0, stormMs / 5))

  async function keepBooks() {
    const account = await office.openAccount('office')
    const entries = await office.importStatement('office', account)
    await aWhile().then(() => office.bookEntries('office', account, entries))
    await aWhile().then(() => office.takeBackStatement(entries))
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

  /** Gives a payroll once a provider is asked to pay its first row, so that the rest are queued. */
  async function queuePayroll(key, rail, name, paidTo = accountOn[rail]) {
    const account = await client.openAccount(key, { name: 'Ines Brandt', country: 'DE', currency: 'EUR' }, '9000.00')
    const orders = Array.from({ length: payrollSize }, (_, row) =>
      order({ rail, recipient: { name, ...paidTo() }, amount: `${10 + row}.00` }),
    )
    const batch = await client.sendBatch(key, account, orders)
    await Promise.race([once(fleet.railCalls, `${batch.transfer_ids[0]}:payout`), pause(railWaitMaxMs)])
    return batch
  }

  async function listRecipient(rail) {
    const name = 'Ivan Petrovich Sidorov'
    // A match holds its account for every sender, so this one is not the account that all the others pay.
    const ownAccount = rail === 'nip' ? () => ({ bank_code: '011', account_number: '0000000048' }) : undefined
    const { id, transfer_ids } = await queuePayroll('listed', rail, name, ownAccount)
    await office.listWhile(name, transfer_ids, () => pause(frozenForMs))
    // The operator leaves some reviews alone, and then only a cancel ends them.
    await client.cancelBatch(id)
  }

  const [listedRail, cancelledRail] = [0, 1].map(() => random.pick(['mpesa', 'nip']))
  const freezeAfterMs = random.pick([0, 300, 1_000])
  await Promise.all([
    aWhile().then(() => freezeSender(freezeAfterMs)),
    aWhile().then(() => listRecipient(listedRail)),
    aWhile().then(async () => client.cancelBatch((await queuePayroll('cancelled', cancelledRail, 'Amina Otieno')).id)),
    keepBooks(),
  ])
}

/** A chore that writes off part of the first debt that it finds. Most debts arise late, and are repaid within seconds. */
export function writeOffOnce(world) {
  const office = createBackOffice({ ...world, told: world.client.told })
  let [isDone, tries] = [false, 0]
  return async () => {
    if (!isDone) isDone = await office.writeOff(`try ${++tries}`)
  }
}
