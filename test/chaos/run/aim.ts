const checkEveryMs = 500
const checksMax = 60

/**
 * Waits for `subscribe` to report the worst moment for a fault, so that it hits something on a slow machine too.
 * It gives up once every transfer has been sent and none is left that could reach `step`.
 */
async function aim({ sql, pause, isAllSent }, step, subscribe) {
  const isOver = async () =>
    isAllSent() &&
    (await sql`select from gateway.progress where status = 'processing' and step <= ${step} limit 1`).length === 0

  let unsubscribe
  const moment = new Promise((resolve) => (unsubscribe = subscribe((found) => resolve({ found }))))
  try {
    for (let check = 0; check < checksMax; check++) {
      const hit = await Promise.race([moment, pause(checkEveryMs)])
      if (hit || (await isOver().catch(() => false))) return hit?.found
    }
    return undefined
  } finally {
    unsubscribe()
  }
}

/** Until a settlement has just entered the pool. `first` runs while it is still on its way, and is given its bytes. */
export function aimAtSettlement(world, first = async (_raw) => {}) {
  const subscribe = (report) => {
    const intercept = ({ params: [raw], forward }) =>
      first(raw)
        .then(() => forward())
        .finally(report)
    return world.rpcProxy.on('eth_sendRawTransaction', intercept, 1)
  }
  // Faults that struck the same settlement would hide each other.
  return world.oneAimAtATime(aim, world, 'settle', subscribe)
}

/** Gives a gateway that has just begun to ask a rail. */
export const aimAtRailCall = (world) =>
  aim(world, 'payout', (report) => {
    const listener = ({ railCall, gateway }) => railCall === 'begun' && report(gateway)
    world.fleet.railCalls.on('call', listener)
    return () => world.fleet.railCalls.off('call', listener)
  })
