const lostReply = ['test/payout.test.ts', 'a payout whose reply is lost is paid once and not refunded']
const rejectedPayout = [
  'test/compensation.test.ts',
  'payout: all three are reversed, the partner owes the USDC, and the gas stays booked',
]
const undoSettle = "await reverse(tx, 'settle', sequencesOf(cohort), now)"

/** Mistakes that would break the promise. A patch is `[file, text, replacement]`, and a test is `[file, name]`. */
export const mutants = [
  {
    name: 'compensate in forward order',
    patches: [
      ['gateway/saga/drive.ts', 'steps.toReversed()', 'steps'],
      [
        'gateway/saga/transition.ts',
        'stepNames[stepNames.indexOf(step) - 1]',
        'stepNames.slice(0, stepNames.indexOf(failure.step))[step === failure.step ? 0 : stepNames.indexOf(step) + 1]',
      ],
    ],
    caughtBy: [
      ['test/compensation.test.ts', 'settle: swap and reserve are reversed, last first, and nothing reaches the chain'],
    ],
  },
  {
    name: 'reverse the gas journal',
    patches: [
      [
        'gateway/saga/steps/settle.ts',
        undoSettle,
        `${undoSettle}
        await tx.execute(\`
          insert into ledger.journal (posted_at, kind, reverses, accounts, currencies, amounts)
          select now(), 'reversal', journal.id, accounts, currencies, array(select -amount from unnest(amounts) amount)
          from ledger.journal join gateway.settlement on fee_journal = journal.id
          where settlement.id in (\${cohort.map(({ progress }) => progress.settlement)})\`)`,
      ],
    ],
    caughtBy: [rejectedPayout],
  },
  {
    name: 'refund on a timeout',
    patches: [
      [
        'gateway/saga/payout/state.ts',
        'if (isRateLimited(event)) return state',
        "if (event.kind === 'unknown') return { kind: 'recalled' }",
      ],
    ],
    caughtBy: [lostReply],
  },
  {
    name: 'a fresh key on retry',
    patches: [
      [
        'gateway/saga/payout/ask-rail.ts',
        'const payout = payoutOf(transfer, senders)',
        "const payout = payoutOf(transfer, senders)\n payout.key += transfer.progress.retry?.since ?? ''",
      ],
    ],
    caughtBy: [lostReply, ['test/payout.test.ts', 'a submission that never arrived is made again under the same key']],
  },
  {
    name: 'ignore a refused recall',
    patches: [
      [
        'gateway/saga/payout/judge.ts',
        'const wait = waitAfter',
        'if (isRecallRefused) return cancelled\n const wait = waitAfter',
      ],
    ],
    caughtBy: [['test/cancel.test.ts', 'a refused recall means that the transfer goes on']],
  },
  {
    name: 'skip recovery_due',
    patches: [['gateway/saga/steps/settle.ts', undoSettle, `${undoSettle}\n return allDone(cohort)`]],
    caughtBy: [rejectedPayout],
  },
  {
    name: 'leave out the L1 fee',
    patches: [['chain/fee.ts', 'executionWei + l1Wei + operatorWei', 'executionWei + operatorWei']],
    caughtBy: [
      [
        'test/faults/l1-fee.test.ts',
        'with an L1 fee, the gas account equals the wallet to the wei, and a cohort’s shares add up to its fee',
      ],
    ],
  },
  {
    name: 'pay out before confirmation',
    patches: [['gateway/saga/settlement/send.ts', "kind: 'waiting', until: null, event: 'submitted'", "kind: 'done'"]],
    caughtBy: [
      ['gateway/saga/settlement/send.test.ts', 'nothing is booked or paid out until the settlement is confirmed'],
    ],
  },
  {
    name: 'skip screening',
    patches: [['gateway/saga/steps/screen.ts', 'const live =', 'return cohort.map(() => done)\n const live =']],
    caughtBy: [['test/compliance.test.ts', 'a name hit holds the money without a journal, and only staff see why']],
  },
]
