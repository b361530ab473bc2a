// Faults on our own side of the chain are told as such, and not blamed on the node.
import { sql } from 'drizzle-orm'
import { expect, onTestFinished, test } from 'vitest'
import { useFaultRig } from './rig.ts'

let isSignerDown = false
const sender = {}
const rig = useFaultRig({
  sender,
  prepare({ chain: { operator } }) {
    const signTransaction = (request) =>
      isSignerDown ? Promise.reject(new Error('The key is disabled.')) : operator.signTransaction(request)
    sender.operator = { ...operator, signTransaction }
  },
})

test('a signer that fails is named in the case, and the transfer goes on once it signs', async () => {
  isSignerDown = true
  onTestFinished(() => {
    isSignerDown = false
  })
  const transfer = await rig.begin()
  await rig
    .until(() => rig.openCases())
    .toMatchObject([{ kind: 'settlement_blocked', evidence: { obstacle: 'signer_failed' } }])
  isSignerDown = false
  await rig.expectPaidOnce(transfer)
  await rig.expectAllInOrder()
})

test('a transfer whose settlement cannot be booked gets a case, and stops no other', async () => {
  const { db } = rig.services
  const { begun, release } = await rig.holdSigned(() => rig.beginCohort(3))
  const [faulty, ...others] = begun
  await db.execute(
    sql.raw(`create function public.refuse() returns trigger language plpgsql as $$ begin
      assert new.kind <> 'settle' or new.subject <> (select sequence from gateway.transfer where id = '${faulty.id.slice(3)}');
      return new; end $$`),
  )
  await db.execute(
    sql`create trigger refuse before insert on ledger.journal for each row execute function public.refuse()`,
  )
  const mend = () => db.execute(sql`drop function if exists public.refuse cascade`)
  onTestFinished(mend)
  release()

  await rig.expectPaidOnce(...others, await rig.begin())
  expect(await rig.openCases()).toMatchObject([{ kind: 'transfer_error', transfer_id: faulty.id }])
  await mend()
  await rig.resolve((await rig.openCases())[0], 'retry')
  await rig.expectPaidOnce(faulty)
  await rig.expectAllInOrder()
})
