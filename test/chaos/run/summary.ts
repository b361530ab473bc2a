const violationsShownMax = 20

function countEach(names) {
  const counts = {}
  for (const name of names.toSorted()) counts[name] = (counts[name] ?? 0) + 1
  return counts
}

/** What a run met, to show that its faults had something to hit. */
export function summarize({ told, shown, chain }, faults, cases, retried) {
  const settlements = new Set(chain.settled.map((event) => event.txHash)).size
  return {
    faults: countEach(faults),
    outcomes: countEach(shown.transfers.map(({ status }) => status)),
    failures: countEach(shown.transfers.flatMap(({ failure }) => (failure ? `${failure.step} ${failure.code}` : []))),
    refusals: countEach(told.orders.flatMap(({ refusal }) => refusal ?? [])),
    cancels: countEach(told.cancels.map(({ accepted }) => (accepted ? 'accepted' : 'too late'))),
    chain: {
      settlements,
      reverts: chain.transactionCount - settlements,
      repayments: shown.journals.filter(({ kind }) => kind === 'recovery').length,
    },
    retries: countEach(retried),
    cases: countEach(cases.map(({ kind, status }) => `${status} ${kind}`)),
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
