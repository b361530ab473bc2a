/**
 * Every commit and outside call passes through here. Each is a point, named for the turn that it is in, what it does,
 * and how often that has happened. While `watch` lasts they are recorded, and one of them may be made to fail.
 */
export function createTripwire() {
  let watching
  let turn = ''

  return {
    /** `fault` is `{ point, mode }`. Gives the record, which fills as the run goes on. */
    watch(fault?) {
      watching = { fault, points: [], fired: false, counts: new Map() }
      return watching
    },
    rest() {
      watching = undefined
    },
    nameTurn(name) {
      turn = name
    },
    /** Gives how this call must fail, if it must: 'fails before' or 'loses its answer'. */
    reach(call) {
      if (!watching) return undefined
      const name = `${turn}: ${call}`
      const count = (watching.counts.get(name) ?? 0) + 1
      watching.counts.set(name, count)
      const point = `${name} #${count}`
      watching.points.push(point)
      if (point !== watching.fault?.point) return undefined
      watching.fired = true
      return watching.fault.mode
    },
  }
}

export const modes = ['fails before', 'loses its answer']

/** Makes a call through the tripwire. */
export async function cross(tripwire, call, act, errorOf) {
  const mode = tripwire.reach(call)
  if (!mode) return act()
  // Even a refusal is an answer, and is lost like any other.
  if (mode === 'loses its answer') await act().catch(() => {})
  throw errorOf()
}
