import { setTimeout as sleep } from 'node:timers/promises'
import { readChain, readRails } from '../checker/evidence.ts'
import { debtOf } from '../checker/witness-rules.ts'

const blockEveryMs = 250

/** What goes on around the gateways for the whole run, as `[everyMs, act]`. */
export function neighboursOf({ controls, site, sql, lookout, fleet, railClock, statuses }) {
  const calledBack = new Set()

  /** Anyone may name a key, so each that was paid after a wait is named once, and again while it is refunded. */
  async function callBack() {
    const paid = await sql`
      select split_part(rail, '-', 1) as rail, key, transfer_id from simulator.payouts where pays_at_ms between submitted_at_ms + 1 and ${railClock.now().getTime()}`
    const late = paid.filter((each) => statuses.get(each.transfer_id) === 'compensated')
    for (const { rail, key } of [...late, ...paid.filter(({ key }) => !calledBack.has(key)).slice(0, 10)]) {
      calledBack.add(key)
      const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ key }) }
      await fetch(`${fleet.pickUrl()}/rails/${rail}/callback`, { ...request, signal: AbortSignal.timeout(1_000) })
    }
  }

  /** Partners send back what they were settled for payouts that failed or came back. A reorg may undo it. */
  async function repay() {
    const rails = await readRails(sql)
    const chain = await controls.alone(() => readChain(site))
    const mayBePaid = new Set(
      rails.filter(({ status }) => ['paid', 'pending'].includes(status)).map((each) => each.transferId),
    )
    const isOwed = (id) => ['compensated', 'returned'].includes(statuses.get(id)) && !mayBePaid.has(id)
    const known = {
      rails,
      chain: { ...chain, settled: chain.settled.filter(({ transferId }) => isOwed(transferId)) },
    }
    for (const address of new Set(Object.values(site.partnerByRail).map((partner) => partner.address))) {
      const debt = debtOf(address, known)
      if (debt > 0n) await controls.repay(address, debt)
    }
  }

  return {
    always: [
      [blockEveryMs, controls.mine],
      [150, lookout.look],
      [1_000, callBack],
    ],
    repayments: [[4_000, repay]],
  }
}

/** Repeats each `[everyMs, act]` until `signal`, or the function that it gives, stops it. One that fails tries again. */
export function repeat(chores, signal) {
  const stopped = new AbortController()
  const either = AbortSignal.any([signal, stopped.signal])
  const loops = chores.map(async ([everyMs, act]) => {
    while (!either.aborted) {
      await act().catch(() => {})
      await sleep(everyMs, null, { signal: either }).catch(() => {})
    }
  })
  return () => {
    stopped.abort()
    return Promise.all(loops)
  }
}
