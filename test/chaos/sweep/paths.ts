const anyone = 'Amina Otieno'
const refunded = 'hold undone'

/** Starts the sweep some hours after the job that submits the payout has finished. */
async function sweepOnceSubmitted({ send, reachRail, passHours, sweep }, name, hours) {
  await send(name)
  await reachRail()
  await passHours(hours)
  sweep()
}

/**
 * The ways that a transfer or a booking can go, and how each must end whatever fails. Every commit and outside call after `sweep()`
 * is swept. What comes before it belongs to another path.
 */
export const paths = {
  forward: {
    'paid at once': {
      ends: 'completed',
      async play({ sweep, send, reach }) {
        sweep()
        await send(anyone)
        await reach('payout done')
      },
    },
    'paid an hour later': {
      ends: 'completed',
      async play(run) {
        await sweepOnceSubmitted(run, 'Test Pending', 2)
        await run.reach('payout done')
      },
    },
  },

  compensating: {
    'refused by screening': {
      ends: 'rejected',
      async play({ sweep, send, reach }) {
        await send(anyone, 'CU')
        sweep()
        await reach(refunded)
      },
    },
    'reverted on chain': {
      ends: 'compensated',
      async play({ sweep, send, reach, controls, partner }) {
        await send(anyone)
        await reach('settle submitted')
        await controls.blacklist(partner)
        sweep()
        await reach(refunded)
        await controls.unblacklist(partner)
      },
    },
    'rejected by the rail, and repaid by the partner': {
      ends: 'compensated',
      async play({ sweep, send, reach, controls, partner, owed, writeOff, untilRepaid }) {
        await send('Test Rejected')
        await reach('settle done')
        sweep()
        await reach(refunded)
        const debt = await owed()
        await writeOff()
        await controls.repay(partner, debt)
        await untilRepaid()
      },
    },
  },

  cancel: {
    'cancelled before anything is posted': {
      ends: 'compensated',
      async play({ sweep, send, cancel, reach }) {
        await send(anyone)
        sweep()
        await cancel()
        await reach(refunded)
      },
    },
    'cancelled with its settlement on the way': {
      ends: 'compensated',
      async play({ sweep, send, cancel, reach }) {
        await send(anyone)
        await reach('settle submitted')
        sweep()
        await cancel()
        await reach(refunded)
      },
    },
    'recalled from the rail': {
      ends: 'compensated',
      async play(run) {
        await sweepOnceSubmitted(run, 'Test Pending', 0)
        await run.cancel()
        await run.reach(refunded)
      },
    },
    'too late to recall': {
      ends: 'completed',
      async play(run) {
        await sweepOnceSubmitted(run, 'Test Pending', 2)
        await run.cancel()
        await run.reach('payout done')
      },
    },
  },

  attempts: {
    'paid at the second attempt': {
      ends: 'completed',
      async play({ sweep, send, reach }) {
        await send('Test Fails Once')
        await reach('settle done')
        sweep()
        await reach('payout done')
      },
    },
    'cancelled between attempts': {
      ends: 'compensated',
      async play({ sweep, send, cancel, reach }) {
        await send('Test Fails Once')
        await reach('payout attempt_failed')
        sweep()
        await cancel()
        await reach(refunded)
      },
    },
    'refunded when the last attempt has failed': {
      ends: 'compensated',
      async play({ sweep, send, reach }) {
        await send('Test Fails Always')
        await reach('payout attempt_failed')
        sweep()
        await reach(refunded)
      },
    },
  },

  operator: {
    'refunded in silence, and paid all the same': {
      ends: 'compensated',
      async play({ sweep, send, reachRail, reachCase, decide, reach, writeOff }) {
        await send('Test No Answer')
        await reachRail()
        const stuck = await reachCase('payout_stuck', 'chain', 1)
        sweep()
        await decide(stuck, 'refund')
        await reach(refunded)
        await writeOff()
        await reachCase('paid_after_refund', 'providers', 7 * 24)
      },
    },
  },

  block: {
    'blocked, and released': {
      ends: 'rejected',
      async play({ sweep, send, reachCase, decide, reach, release }) {
        await send('Test Sanctioned')
        const review = await reachCase('review')
        sweep()
        await decide(review, 'block')
        await reach(refunded)
        await release(await reachCase('funds_blocked'))
      },
    },
    'blocked once it was cancelled': {
      ends: 'compensated',
      async play({ sweep, send, reachCase, cancel, decide, reach }) {
        await send('Test Sanctioned')
        const review = await reachCase('review')
        await cancel()
        await reach(refunded)
        sweep()
        await decide(review, 'block')
      },
    },
  },

  freeze: {
    'frozen before anything is posted': {
      ends: 'completed',
      async play({ sweep, rest, send, reach, freezeWhile, reachFreeze }) {
        await send(anyone)
        sweep()
        await freezeWhile(() => reachFreeze().then(rest))
        await reach('payout done')
      },
    },
    'unfrozen once it is settled': {
      ends: 'completed',
      async play({ sweep, send, reach, freezeWhile, reachFreeze }) {
        await send(anyone)
        await reach('settle submitted')
        await freezeWhile(() => reachFreeze().then(sweep))
        await reach('payout done')
      },
    },
  },

  office: {
    'fees are swept': {
      ends: 'completed',
      async play({ key, office, sweep, atDesk, send, reach }) {
        await send(anyone)
        await reach('payout done')
        sweep()
        await atDesk(() => office.sweepFees(key))
      },
    },
    'a statement is booked and taken back, and a withdrawal reversed': {
      ends: 'booked',
      async play({ key, office, sweep, atDesk }) {
        const account = await office.openAccount(key)
        sweep()
        await atDesk(async () => {
          const entries = await office.importStatement(key, account)
          await office.bookEntries(key, account, entries)
          await office.takeBackStatement(entries)
          await office.withdrawAndReverse(key, account)
        })
      },
    },
    'a sale of USDC, which is corrected': {
      ends: 'booked',
      async play({ office, controls, bookChain, sweep, atDesk }) {
        await controls.withdraw(5_000_000n)
        await bookChain()
        sweep()
        await atDesk(async () => office.trade(await office.findMovement()))
      },
    },
    'an adjustment': {
      ends: 'booked',
      async play({ key, office, sweep, atDesk }) {
        const account = await office.openAccount(key)
        sweep()
        await atDesk(() => office.adjust(key, account))
      },
    },
  },

  return: {
    'a part is booked as sent back, and corrected': {
      ends: 'completed',
      async play({ office, sweep, atDesk, send, reach }) {
        const id = await send(anyone)
        await reach('payout done')
        sweep()
        await atDesk(() => office.returnPart(id))
      },
    },
    'sent back a day later': {
      ends: 'returned',
      async play(run) {
        await sweepOnceSubmitted(run, 'Test Returned', 25)
        await run.reach('payout returned', 'statements')
      },
    },
    'paid again under a key that had failed, and sent back': {
      ends: 'completed',
      async play({ send, reach, breakWord, sweep, reachJournal, passHours }) {
        await send('Test Fails Once')
        await reach('payout done')
        await breakWord()
        sweep()
        await reachJournal('payout_loss', 'statements')
        await passHours(25)
        await reachJournal('payout_loss_returned', 'statements')
      },
    },
  },
}
