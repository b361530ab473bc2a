import assert from 'node:assert/strict'
import { sql } from 'drizzle-orm'
import { encodeSettle } from '../../chain/payments.ts'
import { accept } from '../../gateway/operations/accept.ts'
import { createAccount } from '../../gateway/operations/accounts.ts'
import { answerFor, cancelTransfers } from '../../gateway/operations/cancel.ts'
import { resolveCase } from '../../gateway/operations/cases.ts'
import { pause, resume } from '../../gateway/operations/rails.ts'
import { importList } from '../../gateway/operations/sanctions-lists.ts'
import { idDigits, randomId } from '../../gateway/platform/ids.ts'
import { findAccount } from '../../gateway/records/accounts.ts'
import { isHalted, liftCases, listCases } from '../../gateway/records/cases.ts'
import { bank } from '../../gateway/records/chart.ts'
import { recordRestore, signsOfRestore } from '../../gateway/records/restores.ts'
import { findTransfer } from '../../gateway/records/transfers/read.ts'
import { isAnyDueNow, loadTransfers } from '../../gateway/records/transfers/store.ts'
import { halt } from '../../gateway/saga/chain/book-foreign.ts'
import { catchUp } from '../../gateway/saga/chain/follow.ts'
import { drive } from '../../gateway/saga/drive.ts'
import { takeNotification } from '../../gateway/saga/notifications.ts'
import { runOutageJobs } from '../../gateway/saga/outages.ts'
import { chainTask } from '../../gateway/saga/queues.ts'
import { checkList } from '../../gateway/screening/lists/check-list.ts'
import * as ledger from '../../ledger/index.ts'
import { recipient, thousandEurosTo } from './saga-fixtures.ts'
import { actor } from './saga-stage.ts'

/** A match holds every transfer to its account, so a recipient with another name has another. */
const otherWallet = { phone: '+254722000999' }

/** An application for €1,000.00, from a new account that holds just that. */
async function sendRequestFor(services, { rail = 'mpesa', country = 'DE', receive = undefined, ...to }) {
  const { db, chart, now } = services
  const price = { ...thousandEurosTo(rail === 'mpesa' ? 'KES' : 'EUR'), ...(receive && { receive }) }
  const opened = await createAccount(services, { name: 'Jonas Weber', currency: 'EUR', country }, actor)
  const account = await findAccount(db, opened.id)
  const entries = [ledger.debit(bank, price.send), ledger.credit(account.number, price.send)]
  await ledger.post(db, chart, [{ kind: 'deposit', entries }], now())

  const id = randomId('tr')
  const fields = { reference: null, externalId: null, metadata: null }
  const transfer = {
    id,
    rail,
    price,
    recipient: { ...recipient, ...(to.name && { account: otherWallet }), ...to },
    ...fields,
  }
  return { id, fingerprint: idDigits(id), account, actor, priced: [transfer] }
}

/** What clients, workers and operators do to the saga. */
export const actions = (saga) => ({
  /** Accepts a transfer for each order, in one commit. */
  async accept(...orders) {
    const requests = []
    for (const order of orders) requests.push(await sendRequestFor(saga.services, order))
    return (await accept(saga.services, requests)).flatMap(({ transfers }) => transfers)
  },
  /** Runs jobs until none is due. A settlement gets its nonce, and is not yet sent. */
  async work() {
    for (;;) {
      const due = saga.jobs.filter(({ dueAt }) => dueAt <= saga.nowMs)
      if (due.length === 0) return
      saga.jobs = saga.jobs.filter((job) => !due.includes(job))
      await drive(saga.services, due)
    }
  },
  /** Runs these transfers alone, for as long as they are due at once. */
  async workOn(cohort) {
    while (await isAnyDueNow(saga.db, cohort)) await drive(saga.services, [{ cohort, dueAt: 0 }])
  },
  /** Sends the settlements that have a nonce, and books them once they are mined. */
  async confirm() {
    let { open } = await saga.services.chain.send()
    for (let looks = 0; open > 0; looks++) {
      assert(looks < 1_000, 'A settlement was never mined.')
      open -= await catchUp(saga.services)
    }
  },
  /** Lets `ms` pass, and does all that can then be done. */
  async run(ms = 0) {
    const { runNow } = saga.services.jobs
    saga.nowMs += ms
    await saga.work()
    while (runNow.mock.calls.some(([task]) => task === chainTask)) {
      runNow.mockClear()
      await saga.confirm()
      await saga.work()
    }
  },
  async send(...orders) {
    const transfers = await saga.accept(...orders)
    await saga.run()
    return transfers
  },
  /** Has the vault pay the transfer's number in a transaction that this database did not send. */
  settleElsewhere({ id, sequence, usdc, partner }) {
    const payment = { transferId: `0x${idDigits(id)}`, sequence, amount: usdc.amount }
    const data = encodeSettle(saga.chain.partners[partner], [payment])
    return saga.transact(saga.chain.operator.address, { to: saga.chain.vault, data })
  },
  /** Books what the chain has done, and ends the halt that a foreign transaction causes. */
  async reconcile() {
    await catchUp(saga.services)
    await liftCases(saga.db, ['chain_diverged'], 'all', 'Reconciled.', saga.services.now())
  },
  /** Has the database take itself for a restored copy, so that it may have forgotten whatever came before `atMs`. */
  restoreAt: (atMs) => signsOfRestore(saga.db).then(() => recordRestore(saga.db, new Date(atMs))),
  halt: () => halt(saga.db, { kind: 'chain_ahead', detail: 'The chain is ahead.' }, saga.services.now()),
  freeze: ({ account }) => ledger.setFrozen(saga.db, account, true),
  /** Puts in force a list of our own that names just these people. */
  async list(...names) {
    const entries = ['Nobody Else', ...names].map((name) => ({
      ...{ id: name, type: 'person', birthDates: [], programs: [] },
      names: [{ name, kind: 'primary' }],
    }))
    const { db, now, lists } = saga.services
    await importList(db, { list: 'own', contents: checkList(entries), actor, shrinkReason: 'A test.' }, now(), lists)
  },
  pause: (scope = 'mpesa') => pause({ ...saga.services, market: { refresh() {} } }, scope, 'Maintenance.', actor),
  resume: (scope = 'mpesa') => resume({ ...saga.services, market: { refresh() {} } }, scope, 'Done.', actor),
  /** Runs the jobs that probe a provider and wake what waited. */
  probe: () => runOutageJobs(saga.services, saga.outageJobs.splice(0)),
  /** A callback with this answer. */
  tell: (key, answer, provider = saga.provider) =>
    takeNotification(saga.services, provider, { results: [{ key, answer }] }),
  /** Decides the oldest open case, of any kind unless one is given. */
  async resolve(decision, { kind = undefined, ...more } = {}) {
    const found = (await saga.cases()).find((each) => !kind || each.kind === kind)
    return resolveCase(saga.services, found, { decision, reason: 'A private remark.', actor, ...more })
  },
  /** Answers as a request would that had waited for a worker to make the recall. */
  async cancel({ id, sequence }) {
    const ask = () => cancelTransfers(saga.services, [sequence], { actor, action: 'cancel', subject: id })
    const answers = await ask()
    if (answers[0] !== 'pending' || (await isHalted(saga.db))) return answers
    await saga.workOn([sequence])
    return (await loadTransfers(saga.db, [sequence])).map(answerFor)
  },
})

/** What the database says became of it. */
export const readings = (saga) => ({
  progress: async ({ sequence }) => (await loadTransfers(saga.db, [sequence]))[0].progress,
  statuses: (transfers) => Promise.all(transfers.map(async (transfer) => (await saga.progress(transfer)).status)),
  timeline: async ({ id }) => (await findTransfer(saga.db, id)).timeline.map(({ step, event }) => `${step} ${event}`),
  journals: ({ sequence }) => ledger.journalsOf(saga.db, { subject: sequence }),
  /** The transfer's journals by kind, a reversal as `undo KIND`. */
  story: async (transfer) =>
    (await saga.journals(transfer)).map(({ kind, reverses, memo }) => (reverses ? memo : kind)),
  entries: async (transfer, kind) =>
    (await saga.journals(transfer))
      .find((journal) => journal.kind === kind)
      ?.entries.map(
        ({ direction, account, amount }) =>
          `${direction} ${account.replace(/:acct_\w+/, '')} ${ledger.formatMoney(amount)}`,
      ),
  /** The sender's money, and the USDC that is held for all transfers. */
  async funds({ account }) {
    const vault = saga.services.chart('assets:vault', 'USDC')
    const balances = await ledger.readBalances(saga.db, [account, vault])
    const { posted, held } = balances.get(account)
    const [sender, senderHeld, usdcHeld] = [posted, held, balances.get(vault).held].map(ledger.formatAmount)
    return { sender, senderHeld, usdcHeld }
  },
  debtors: async () =>
    (await saga.db.execute(sql`select partner, outstanding::text from gateway.receivable order by id`)).map(
      ({ partner, outstanding }) => `${partner} ${outstanding}`,
    ),
  cases: async (status = 'open') => (await listCases(saga.db, { status }, { limit: 100 })).toReversed(),
  /** The ids of the transfers that the vault has paid, in order. */
  settled: async () => (await saga.settledIds()).map((id) => `tr_${idDigits(id)}`),
})

export const madeWhole = { sender: '1000.00', senderHeld: '0.00', usdcHeld: '0.000000' }
