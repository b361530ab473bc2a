const violationsShownMax = 20

function countEach(names) {
  const counts = {}
  for (const name of names.toSorted()) counts[name] = (counts[name] ?? 0) + 1
  return counts
}

/** What a run met, to show that its faults had something to hit. */
export function summarize({ told, shown, chain, rails }, faults, retried) {
  const settlements = new Set(chain.settled.map((event) => event.txHash)).size
  return {
    faults: countEach(faults),
    outcomes: countEach(shown.transfers.map(({ status }) => status)),
    failures: countEach(shown.transfers.flatMap(({ failure }) => (failure ? `${failure.step} ${failure.code}` : []))),
    refusals: countEach(told.orders.flatMap(({ refusal }) => refusal ?? [])),
    cancels: countEach(told.cancels.map(({ accepted }) => (accepted ? 'accepted' : 'too late'))),
    decisions: countEach(
      told.decisions.map(({ decision, refusal }) => (refusal ? `${decision} (${refusal})` : decision)),
    ),
    bookings: countEach(told.bookings.map(({ kind }) => kind)),
    payouts: {
      ...countEach(rails.map(({ status }) => status)),
      'stopped by a list': shown.transfers.filter(({ timeline }) =>
        timeline.some(({ step, event }) => step !== 'screen' && event === 'sent_to_review'),
      ).length,
      'later attempts': rails.filter(({ attempt }) => attempt > 1).length,
      'at a second provider': rails.filter(({ rail, provider }) => provider !== rail).length,
      'paid after a refund': shown.cases.filter(({ kind }) => kind === 'paid_after_refund').length,
    },
    chain: {
      settlements,
      reverts: chain.transactionCount - settlements,
      repayments: shown.journals.filter(({ kind }) => kind === 'recovery').length,
    },
    retries: countEach(retried),
    cases: countEach(shown.cases.map(({ kind, status }) => `${status} ${kind}`)),
  }
}

export function describe({ seed, seconds, violations, logs, takeovers = [], ...counts }) {
  const listed = (tally) => Object.entries(tally).map(([name, count]) => `${count} ${name}`)
  const rows = [
    ...Object.entries(counts).map(([title, tally]) => [title, listed(tally)]),
    ['takeovers', takeovers.map((each) => `${each.payouts} payouts moved again after ${each.seconds.toFixed(1)} s`)],
    ...violations.slice(0, violationsShownMax).map(({ rule, detail }) => ['VIOLATED', [`${rule}: ${detail}`]]),
    ['logs', logs ? [logs] : []],
  ]
  return [
    `seed ${seed}: ${violations.length} violations, in ${seconds} s`,
    ...rows
      .filter(([, items]) => items.length > 0)
      .map(([title, items]) => `  ${title.padEnd(10)} ${items.join(', ')}`),
  ].join('\n')
}
