import { historyTable } from '../history/report.ts'

const number = (value) => Math.round(value).toLocaleString('en-US')
const ratio = (value, base, name) => (base ? `${(value / base).toFixed(2)} × ${name}` : '')
const latency = ({ p50, p99 }) => `p50 ${p50} ms, p99 ${p99} ms`
const cpu = ({ cpuUs }) =>
  `CPU µs each: ${Object.entries(cpuUs)
    .map(([part, us]) => `${part} ${us}`)
    .join(', ')}`

export function table({
  machine,
  list,
  yardstick,
  batches,
  singles,
  hot,
  large,
  fixed,
  overload,
  history,
  hostile,
  heavy = [],
  gateways = [],
  idle,
  lone,
  gas,
  bytesPerTransfer,
  counts,
  reconciliation,
}) {
  const rate = (name, run, compared) => run && [name, `${number(run.perSecond)}/s`, compared(run.perSecond), cpu(run)]
  const saturated = [batches, singles, hot, large].filter(Boolean)
  const rows = [
    yardstick && ['Yardstick', `limit ${number(yardstick.limit)}/s`, `peer ${number(yardstick.peer)}/s`],
    rate('Batches of 1,000', batches, (value) => ratio(value, yardstick?.limit, 'limit')),
    rate('Single requests', singles, (value) => ratio(value, yardstick?.peer, 'peer')),
    rate('One hot sender', hot, (value) => ratio(value, singles?.perSecond, 'single requests')),
    rate(`Batches, ${number(large?.storedBefore)} stored`, large, (value) =>
      ratio(value, batches?.perSecond, 'batches'),
    ),
    fixed && [`${number(fixed.perSecond)}/s arriving, accepted`, latency(fixed.acceptedMs)],
    fixed && [`${number(fixed.perSecond)}/s arriving, completed`, latency(fixed.completedMs)],
    overload && [
      'Overload',
      `${overload.refused} batches refused`,
      overload.refused > 0 ? latency(overload.refusedMs) : '',
      `backlog ${number(overload.backlog)}, ${overload.gatewayMb} MB, all ${number(overload.accepted)} accepted ended`,
    ],
    hostile && ['Hostile, /health', latency(hostile.healthMs), `at most ${hostile.healthMs.max} ms`],
    hostile && [
      'Hostile, a lone transfer',
      latency(hostile.loneMs),
      `${hostile.loneMs.count} sent, at most ${hostile.loneMs.max} ms`,
    ],
    ...(hostile?.refusals ?? []).map(({ name, ms, aloneMs, bytesMax }) => [
      `Hostile, ${name}`,
      latency(ms),
      `alone at most ${aloneMs} ms`,
      `${number(bytesMax)} bytes`,
    ]),
    hostile && [
      'Hostile',
      hostile.ok ? 'within its aims' : 'NOT within its aims',
      `${hostile.seconds} s, ${hostile.gatewayMb} MB, ${hostile.stolenPercent}% stolen`,
      `the list got ${hostile.listStatus}`,
    ],
    ...heavy.map(({ name, ok, healthMs, loneMs, seconds, gatewayMb }) => [
      `Heavy, ${name}`,
      `/health at most ${healthMs.max} ms`,
      `${loneMs.count} lone transfers, p50 ${loneMs.p50} ms, at most ${loneMs.max} ms`,
      `${seconds} s, ${gatewayMb} MB${ok ? '' : ', NOT within its aims'}`,
    ]),
    ...gateways.flatMap((run) => [
      rate(`Batches through ${run.count}`, run, () => `${run.waitingUs} µs each waiting`),
      [
        '',
        '',
        '',
        `Taken, µs each: vault's account ${run.takenUs.vault}, feed ${run.takenUs.feed}, chain's task ${run.takenUs.chain}`,
      ],
    ]),
    idle && ['Idle', `${number(idle.walMbPerDay)} MB of WAL a day`, `${idle.transactionsPerSecond} transactions/s`],
    lone && ['A lone transfer', latency(lone.completedMs)],
    lone && ['Rejection to refund', latency(lone.releasedMs)],
    gas && [`Gas each, ${gas.settled} to a call`, number(gas.gas)],
    saturated.length > 0 && ['Gateway memory, peak', `${Math.max(...saturated.map((run) => run.gatewayMb))} MB`],
    ['Stored for each transfer', `${number(bytesPerTransfer)} bytes`],
    [
      'Transfers',
      `${number(counts.completed)} completed`,
      `${number(counts.compensated ?? 0)} refunded`,
      `${counts.in_review ?? 0} in review`,
    ],
    reconciliation && [
      'Reconciliation',
      reconciliation.ok ? 'clean' : `${reconciliation.breaks.length} breaks`,
      `${reconciliation.seconds} s`,
    ],
  ].filter(Boolean)
  const widths = [0, 1, 2].map((column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)))
  const lines = rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  )
  return [
    machine,
    `Screened against ${list.entries} list entries.`,
    '',
    ...lines,
    ...(history ? ['', historyTable(...history)] : []),
  ].join('\n')
}
