const lostReply = ['test/payout.test.ts', 'a payout whose reply is lost is paid once and not refunded']
const rejectedPayout = [
  'test/compensation.test.ts',
  'payout: all three are reversed, the partner owes the USDC, and the gas stays booked',
]
const providerFault = (name) => ['test/provider-faults.test.ts', name]
const stopped = (name) => ['test/stopped.test.ts', name]
const decide = 'gateway/saga/payout/decide.ts'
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
          insert into ledger.journal (posted_at, kind, reverses, accounts, amounts)
          select now(), 'reversal', journal.id, accounts, array(select -amount from unnest(amounts) amount)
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
        'gateway/saga/payout/attempt.ts',
        "if (state === 'abandoned') return state",
        "if (answer.kind === 'unknown') return 'recalled'",
      ],
    ],
    caughtBy: [lostReply],
  },
  {
    name: 'a fresh key on retry',
    patches: [
      [
        'gateway/saga/payout/calls.ts',
        'key: payoutKey(id, attempt),',
        "key: payoutKey(id, attempt) + (transfer.progress.retry?.since ?? ''),",
      ],
    ],
    caughtBy: [lostReply, ['test/payout.test.ts', 'a submission that never arrived is made again under the same key']],
  },
  {
    name: 'ignore a refused recall',
    patches: [[decide, 'const maySubmit =', "if (asked === 'recall') return end(transfer, now)\n const maySubmit ="]],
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
  {
    name: 'ask the corridor’s present provider',
    patches: [
      [
        'gateway/saga/payout/dispatch.ts',
        'providers.find(rail, provider) ??',
        'providers.all.find((each) => each.rail === rail) ??',
      ],
    ],
    caughtBy: [providerFault('an open payout stays with the provider that it was accepted for')],
  },
  {
    name: 'an operator’s refund outranks pending',
    patches: [
      ['gateway/operations/stuck-payouts.ts', "answer.kind !== 'pending'", 'true'],
      [decide, 'const overruled = isPending', 'const overruled = false'],
    ],
    caughtBy: [
      providerFault('a refund is refused while the provider says pending'),
      providerFault('a refund is dropped if the provider, silent until then, says pending'),
    ],
  },
  {
    name: 'two workers ask about one key',
    patches: [['gateway/saga/payout/dispatch.ts', 'await leases.take(wanted)', 'wanted']],
    caughtBy: [providerFault('a second worker does not ask about a key that the first is still asking about')],
  },
  {
    name: 'one deadline for a whole cohort',
    patches: [
      [
        'gateway/saga/providers.ts',
        "['withSlot'] = (use) =>",
        "['withSlot'] = (use, queuedAt = (globalThis.queuedAt ??= Date.now())) =>",
      ],
      [
        'gateway/saga/providers.ts',
        '=> withDeadline(ask, options, timeoutMs)',
        '=> withDeadline(ask, options, queuedAt + timeoutMs - Date.now())',
      ],
    ],
    caughtBy: [providerFault('each call has a deadline of its own, however many wait before it')],
  },
  {
    name: 'a conflict is followed like any payout',
    patches: [
      ['gateway/saga/payout/attempt.ts', "state === 'conflict' || state === 'returned'", "state === 'returned'"],
    ],
    caughtBy: [
      providerFault('a conflict is neither completed nor refunded, whatever the key’s other payment comes to'),
    ],
  },
  {
    name: 'wait for a recall that cannot be made',
    patches: [
      [decide, "open === 'conflict' || (open === 'accepted' && !canRecall)", 'false'],
      [decide, "asked === 'recall' && isPending", 'false'],
    ],
    caughtBy: [providerFault('a cancel is too late once a provider that cannot recall has the payout')],
  },
  {
    name: 'the gate ignores a new list',
    patches: [['gateway/saga/gate.ts', 'listVersion === blockers.listVersion', 'true']],
    caughtBy: [stopped('in the middle of its cohort, it is stopped though the calls before it have left')],
  },
  {
    name: 'an attempt follows a cancel',
    patches: [
      [decide, '!!cancel || !!verdict', "cancel === 'requested' || !!verdict"],
      ['gateway/saga/gate.ts', "if (cancel) return { cause: 'cancelled' }", ''],
    ],
    caughtBy: [stopped('that comes too late stands in the timeline as that, and no further attempt follows it')],
  },
  {
    name: 'a failed attempt cannot turn out paid',
    patches: [
      [
        'gateway/saga/payout/attempt.ts',
        'if (isPayment(answer)) return',
        "if (isPayment(answer) && state !== 'failed') return",
      ],
    ],
    caughtBy: [stopped('during the back-off: it is the payment, and neither a cancel nor another attempt follows')],
  },
  {
    name: 'an operator’s reason stands in for a receipt',
    patches: [
      [
        'gateway/operations/cases.ts',
        'recordVerdict(subject(), resolution,',
        'recordVerdict(subject(), { ...resolution, receipt: resolution.receipt || resolution.reason },',
      ],
    ],
    caughtBy: [providerFault('paid needs the provider’s receipt, and the reason never stands in for it')],
  },
]
