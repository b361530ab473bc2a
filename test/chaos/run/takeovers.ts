/**
 * Measures, for each gateway that is lost with payouts in hand, the time until other gateways have asked the rails about
 * the last of them. Nothing but the takeover of its job moves such a payout, unless a cancel or a callback comes first.
 */
export function measureTakeovers(fleet) {
  const calls = []
  const losses = []
  fleet.railCalls.on('call', (call) => calls.push({ ...call, isOpen: call.railCall === 'begun' }))

  function measure({ gateway, atMs }) {
    const lastCalls = new Map(calls.filter((call) => call.gateway === gateway).map((call) => [call.key, call]))
    const waitsMs = [...lastCalls.values()]
      .filter((call) => call.isOpen)
      .flatMap(({ key }) => calls.find((call) => call.key === key && call.isOpen && call.atMs > atMs) ?? [])
      .map((call) => call.atMs - atMs)
    return waitsMs.length > 0 ? [{ payouts: waitsMs.length, seconds: Math.max(...waitsMs) / 1000 }] : []
  }

  return {
    noteLoss: (gateway) => losses.push({ gateway, atMs: Date.now() }),
    results: () => losses.flatMap(measure),
  }
}
