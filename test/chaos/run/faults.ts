import { HttpStatus, RpcError } from '../../support/rpc-proxy.ts'
import { despiteRestarts } from '../despite-restarts.ts'
import { aimAtRailCall, aimAtSettlement } from './aim.ts'
import { safeDepth } from './world.ts'

const strikeTriesMax = 300

/** Strikes a gateway, if possible one that is waiting for a rail, and never the last that is up. */
async function strikeGateway(world, random, signal, state) {
  const { fleet, pause } = world
  const delayMs = random.between(0, 100)
  for (let tries = 0; tries < strikeTriesMax; tries++) {
    const busy = await aimAtRailCall(world)
    await pause(delayMs)
    const up = fleet.inState('up')
    if (up.length < 2) {
      await pause(500)
      continue
    }
    const victim = up.includes(busy) ? busy : up[0]
    victim.signal(signal, state)
    if (state !== 'frozen') world.takeovers.noteLoss(victim)
    return victim
  }
  throw new Error('No second gateway came up.')
}

async function lasting({ pause }, random, end) {
  await pause(random.between(300, 1_500))
  await end()
}

const failSome = ({ rpcProxy }, random, error) =>
  rpcProxy.on('*', ({ forward }) => (random.chance(0.2) ? Promise.reject(error) : forward()))

/** Each fault ends by itself, and its promise resolves once it has. */
export const faults = {
  async 'kill -9'(world, random) {
    await strikeGateway(world, random, 'SIGKILL', 'dead')
    await world.fleet.start()
  },
  async SIGSTOP(world, random) {
    const victim = await strikeGateway(world, random, 'SIGSTOP', 'frozen')
    // The longer ones outlast a job, so the gateway wakes to find that a twin has done its work.
    await world.pause(random.pick([2_000, 11_000]))
    victim.signal('SIGCONT', 'up')
  },
  'gateway lost for good': (world, random) => strikeGateway(world, random, random.pick(['SIGKILL', 'SIGSTOP']), 'lost'),

  'Postgres restart': ({ postgres, oneRestartAtATime }, random) =>
    oneRestartAtATime(() => postgres.restart(random.pick(['immediate', 'fast']))),
  'database connections cut': ({ databaseProxy }) => databaseProxy.cutAll(),
  'connection silent mid-statement'({ databaseProxy }) {
    // A statement's text is sent only when a connection first prepares it, so this needs new connections.
    databaseProxy.cutAll()
    databaseProxy.silenceAfter('update gateway.progress')
  },
  'COMMIT answers lost': ({ databaseProxy }, random) => databaseProxy.loseCommitAnswers(random.between(3, 12)),

  'node down': (world, random) => lasting(world, random, world.rpcProxy.goDown()),
  'node rate-limits': (world, random) => lasting(world, random, failSome(world, random, new HttpStatus(429))),
  'node errs': (world, random) =>
    lasting(world, random, failSome(world, random, new RpcError('internal error', -32603))),
  'node lags': async (world, random) =>
    lasting(world, random, world.rpcProxy.lagAt(await world.controls.blockAt('latest'))),
  'receipts hidden': (world, random) => lasting(world, random, world.rpcProxy.hideReceipts()),
  'broadcast answers lost': (world, random) => lasting(world, random, world.rpcProxy.cutAfterForwarding()),
  'broadcasts swallowed': (world, random) => lasting(world, random, world.rpcProxy.dropSends()),

  async 'pool dropped'(world) {
    await aimAtSettlement(world)
    await world.controls.dropPool()
  },
  async reorg(world, random) {
    await aimAtSettlement(world)
    await world.controls.mine()
    await world.controls.reorg(random.between(1, safeDepth - 1))
  },
  'base fee jumps'(world, random) {
    world.controls.multiplyBaseFee(10)
    return lasting(world, random, () => world.controls.multiplyBaseFee(1))
  },
  /** After its settlement is signed, so that it reverts. */
  async 'partner blacklisted'(world, random) {
    const partners = Object.values(world.site.partnerByRail).map(({ address }) => address)
    const anyone = random.pick(partners)
    let victim
    await aimAtSettlement(world, (raw) => {
      victim = partners.find((address) => raw.includes(address.slice(2).toLowerCase()))
      return world.controls.blacklist(victim)
    })
    await (victim ? world.controls.mine() : world.controls.blacklist(anyone))
    await world.pause(random.between(1_000, 4_000))
    await world.controls.unblacklist(victim ?? anyone)
  },

  /** By a rolling restart, so that for a while some gateways do not know the new providers. */
  async 'providers switched'({ fleet, pause }) {
    fleet.switchProviders()
    const old = (...states) => fleet.inState(...states).filter(({ providers }) => providers === 'first')
    while (old('starting', 'up', 'frozen').length > 0) {
      if (old('up').length === 0) await pause(200)
      else {
        await fleet.start()
        old('up')[0]?.signal('SIGTERM', 'dead')
      }
    }
  },
  async 'rail outage'({ simulators, railClock, site, pause }, random) {
    const rail = random.pick(Object.keys(site.partnerByRail))
    const setOutage = (until) =>
      Promise.all(simulators.map((simulator) => despiteRestarts(() => simulator.setOutage(rail, until))))
    await setOutage(new Date(railClock.now().getTime() + 365 * 86_400_000))
    await pause(random.between(1_000, 5_000))
    await setOutage(null)
  },
  'days pass on the rails': ({ railClock }, random) => railClock.passHours(random.between(2, 72)),
}
