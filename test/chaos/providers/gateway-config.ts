// The `causeway.config.js` of a run against a provider's stand-in.
import { pawapay, paystack, sepaFiles } from '../../../rails/providers/index.ts'

/** Put in as this file is bundled. */
declare const STAND_IN: { adapter: string; options: object; rails: string[] }

const { chain, partnerByRail } = JSON.parse(process.env.CHAOS_SETTINGS)

// However the runner ends, the kernel closes this pipe.
process.stdin.on('end', () => process.exit(1)).resume()

const rail = { pawapay, paystack, sepaFiles }[STAND_IN.adapter](STAND_IN.options)

// Tells the runner when a process is worth striking.
for (const name of ['submit', 'submitMany', 'poll'].filter((each) => rail[each])) {
  const method = rail[name]
  rail[name] = (...given) => {
    process.stdout.write(`${JSON.stringify({ railCall: 'begun', key: name })}\n`)
    return method(...given)
  }
}

export default {
  chain: { ...chain, confirmation: 'safe', bumpAfterSeconds: 2 },
  partners: Object.fromEntries(Object.values(partnerByRail).map(({ name, address }) => [name, { address }])),
  corridors: Object.fromEntries(STAND_IN.rails.map((name) => [name, { partner: partnerByRail[name].name, rail }])),
  statementEverySeconds: 2,
  // The waits between attempts grow fivefold.
  payoutAttemptsMax: 3,
}
