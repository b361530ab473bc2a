import { execFile } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { Command } from 'commander'
import { workbook } from '../support/workbook.ts'
import { startStack } from './throughput/stack.ts'

const { rows: rowCount } = new Command('npm run bench:payroll --')
  .description('Times drafts of one payroll, as CSV and as a workbook, and what other requests wait meanwhile.')
  .option('--rows <n>', 'the rows of the file', Number, 20_000)
  .parse()
  .opts()

const [secondsMax, megabytesMax, healthMsMax] = [5, 300, 1_000]
const names = ['Amina', 'Baraka', 'Chege', 'Dalia', 'Esther', 'Faraji', 'Wanjirũ']
const surnames = ['Otieno', 'Mwangi', 'Kamau', 'Achieng', 'Njoroge', 'Wafula']
const header = ['Name', 'Phone', 'Amount (KES)', 'Reference', 'External ID']
const rows = Array.from({ length: rowCount }, (_, row) => [
  `${names[row % names.length]} ${surnames[row % surnames.length]}`,
  `0712 ${100_000 + row}`,
  1_000 + (row % 9_000),
  'March pay',
  `2027-03-${row}`,
])
const csvOf = (lines) => Buffer.from([['Acme Ltd'], header, ...lines].join('\r\n'))
const files = {
  CSV: csvOf(rows),
  workbook: workbook({ rows: [header, ...rows] }),
  'CSV with an error in every row': csvOf(rows.map(([name, , ...rest]) => [name, '2.54712E+11', ...rest])),
}

const undo = []
try {
  const stack = await startStack({}, (step) => undo.push(step))
  const { client, operator } = stack
  const account = await client.fundedAccount('9000000.00')
  const upload = (raw) => client.must('POST', `/v1/batch-drafts?account_id=${account}&rail=mpesa`, undefined, { raw })
  const startMb = await residentMb(stack)
  const results = {}
  async function measure(name, work) {
    const { value, ...figures } = await watching(stack, work)
    results[name] = { ...figures, peakMb: undefined, megabytesMore: Math.round(figures.peakMb - startMb) }
    return value
  }

  const drafts = []
  for (const [name, file] of Object.entries(files)) drafts.push(await measure(`draft of ${name}`, () => upload(file)))
  const isWithinTargets = Object.values(results).every(
    (each) => each.seconds < secondsMax && each.megabytesMore < megabytesMax && each.slowestHealthMs < healthMsMax,
  )
  const { batch_id: id } = await measure('approval', () => operator.post(`/v1/batch-drafts/${drafts[0].id}/approve`))
  await measure('paying', () => client.get(`/v1/batches/${id}?wait=300`))
  const csv = await measure('results.csv', () => client.get(`/v1/batches/${id}/results.csv`))
  const again = await measure('draft of the paid file', () => upload(files.CSV))

  const counts = [
    drafts[0].transfer_count,
    drafts[1].transfer_count,
    drafts[2].errors.length,
    csv.split('\n').length - 2,
  ]
  const isRight = counts.every((count) => count === rowCount) && again.warnings[0]?.code === 'file_paid_before'
  console.table(results, ['seconds', 'megabytesMore', 'slowestHealthMs'])
  console.log(
    `${rowCount} rows. Answers right: ${isRight}. The first three drafts within their targets: ${isWithinTargets}.`,
  )
  process.exitCode = isRight && isWithinTargets ? 0 : 1
} finally {
  while (undo.length > 0) await undo.pop()()
}

/** The gateway's, with that of the processes in which it reads files. */
async function residentMb({ gateways: [gateway] }) {
  const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'rss=,pid=,ppid='])
  const processes = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number))
  return processes.reduce((sum, [rss, ...ids]) => sum + (ids.includes(gateway.pid) ? rss : 0), 0) / 1024
}

/** Runs `work` while asking for `/health` and reading the gateway's memory, again and again. */
async function watching(stack, work) {
  let isDone = false
  async function highest(read) {
    let most = 0
    for (; !isDone; await sleep(25)) most = Math.max(most, await read())
    return most
  }
  async function healthMs() {
    const asked = performance.now()
    await (await fetch(`${stack.url}/health`)).text()
    return performance.now() - asked
  }
  const watchers = Promise.all([highest(healthMs), highest(() => residentMb(stack))])
  const started = performance.now()
  const value = await work().finally(() => {
    isDone = true
  })
  const seconds = Number(((performance.now() - started) / 1000).toFixed(2))
  const [slowest, peakMb] = await watchers
  return { value, seconds, slowestHealthMs: Math.round(slowest), peakMb }
}
