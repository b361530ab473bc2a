import { type CreateOptions, deriveApi, type Listing, type RequestOptions } from './derive.ts'
import { type FollowedEvent, type FollowOptions, follow } from './follow.ts'
import { type ClientOptions, createSend } from './send.ts'
import type * as Types from './types.ts'

export { CausewayConnectionError, CausewayError } from './errors.ts'
export type * from './types.ts'
export type { ClientOptions, CreateOptions, FollowedEvent, FollowOptions, Listing, RequestOptions }

export type Client = ReturnType<typeof createClient>

type Rail = Types.RailInfo['id']
type Reason = { reason: string }

const longPoll = { wait: 30 }

async function readWhile<Answer>(read: () => Promise<Answer>, isMoving: (answer: Answer) => boolean): Promise<Answer> {
  for (;;) {
    const answer = await read()
    if (!isMoving(answer)) return answer
  }
}

const reversals = { purchase: 'reversePurchase', sale: 'reverseSale', sweep: 'reverseSweep' } as const

// The return type is inferred, so the published types spell every method out and import nothing of the server.
export function createClient(clientOptions: ClientOptions) {
  const api = deriveApi(createSend(clientOptions))

  const listEvents = <Subject extends Types.EventSubject>(
    query?: Types.PageQuery & { subject?: Subject },
    options?: RequestOptions,
  ) => api.listEvents(query, options) as Listing<Types.EventOf[Subject]>

  return {
    accounts: {
      create: api.createAccount,
      get: api.getAccount,
      list: api.listAccounts,
      update: api.updateAccount,
      deposit: api.createDeposit,
      withdraw: api.createWithdrawal,
      statement: api.getStatement,
      /** CSV with the opening and closing balances, which comes unread: take `.body` or `.text()`. */
      exportStatement: api.exportStatement,
      prices: api.getAccountPrices,
      /** Replaces them all. It needs a treasury key. */
      putPrices: api.putAccountPrices,
      /** Changes those that are given, and leaves the others. */
      updatePrices: api.updateAccountPrices,
      freeze: api.freezeAccount,
      unfreeze: api.unfreezeAccount,
    },
    deposits: { list: api.listDeposits, reverse: api.reverseDeposit },
    withdrawals: { list: api.listWithdrawals, reverse: api.reverseWithdrawal },
    rails: {
      list: (options?: RequestOptions) => api.listRails({}, options),
      pause: (rail: Rail, body: Reason, options?: RequestOptions) => api.pauseRail(rail, body, options),
      resume: (rail: Rail, body: Reason, options?: RequestOptions) => api.resumeRail(rail, body, options),
      pauseAll: api.pauseAll,
      resumeAll: api.resumeAll,
      providers: (options?: RequestOptions) => api.listProviders({}, options),
    },
    /** Asks who holds an account. It stores nothing, and moves no money. */
    names: { check: api.checkName },
    /** The people whom an account pays again and again. Send to one with `recipient_id`. */
    recipients: {
      create: api.createRecipient,
      get: api.getRecipient,
      list: api.listRecipients,
      update: api.updateRecipient,
      delete: api.deleteRecipient,
      /** Saves the people in a payroll file, all or none. */
      import: api.importRecipients,
      /** Asks the provider again who holds the account. */
      checkName: api.checkRecipientName,
    },
    quotes: { create: api.createQuote, get: api.getQuote },
    transfers: {
      create: api.createTransfer,
      get: (id: string, options?: RequestOptions) => api.getTransfer(id, {}, options),
      /** Until it is neither processing nor compensating, which can take days. Bound it with `signal`. */
      wait: (id: string, options?: RequestOptions) =>
        readWhile(
          () => api.getTransfer(id, longPoll, options),
          ({ status }) => status === 'processing' || status === 'compensating',
        ),
      /** This one, or the transfer that has tried its payment again. */
      latest: api.getLatestTransfer,
      /** The sender's details that travel with it. */
      sender: api.getTransferSender,
      list: api.listTransfers,
      /** Resolves if it will be unwound, and throws `too_late` if not. */
      cancel: api.cancelTransfer,
      /** Books that all or part of the payment has come back. It needs a treasury key. */
      bookReturn: api.bookReturn,
      journals: api.listTransferJournals,
      /** The proof of payment, as an HTML page. It throws `not_paid` unless the transfer is completed. */
      receipt: api.getReceipt,
      screenings: (id: string, options?: RequestOptions) => api.listTransferScreenings(id, {}, options),
    },
    batches: {
      create: (body: Types.NewBatch, options?: CreateOptions) => api.createBatch(body, options),
      dryRun: (body: Types.NewBatch, options?: RequestOptions) =>
        api.createBatch({ ...body, dry_run: true }, options) as Promise<unknown> as Promise<Types.DryRun>,
      get: (id: string, options?: RequestOptions) => api.getBatch(id, {}, options),
      /** Until none of its transfers is processing or compensating. Bound it with `signal`. */
      wait: (id: string, options?: RequestOptions) =>
        readWhile(
          () => api.getBatch(id, longPoll, options),
          ({ counts }) => counts.processing + counts.compensating > 0,
        ),
      cancel: (id: string, body?: Partial<Reason>, options?: RequestOptions) => api.cancelBatch(id, body, {}, options),
      list: api.listBatches,
      /** What became of each row, as CSV. */
      results: api.getBatchResults,
      /** A draft of the rows that were not paid. It throws `nothing_to_retry` if there are none. */
      retry: (id: string, options?: CreateOptions & Types.Retry) =>
        api.retryBatch(
          id,
          { include: options?.include, purpose: options?.purpose, source_of_funds: options?.source_of_funds },
          options,
        ),
      /** A draft that pays the batch once more, such as next month's payroll. */
      repeat: api.repeatBatch,
    },
    drafts: {
      /** `file` is CSV or a workbook. A file with errors resolves too, to a draft that is `invalid`. */
      create: api.createDraft,
      get: api.getDraft,
      list: api.listDrafts,
      rows: api.listDraftRows,
      /** It needs another person's key than the one that made the draft. */
      approve: (id: string, body?: Types.Approval, options?: RequestOptions) =>
        api.approveDraft(id, body, options) as Promise<Types.Draft & { batch_id: string }>,
      removeRows: api.removeDraftRows,
      discard: api.discardDraft,
      /** An empty CSV file with the rail's columns. */
      template: (rail: Rail, options?: RequestOptions) => api.getDraftTemplate({ rail }, options),
    },
    events: {
      list: listEvents,
      /** Every event from the cursor on, waiting for new ones, until you leave the loop or `signal` aborts. */
      follow: <Subject extends Types.EventSubject>(options?: FollowOptions & { subject?: Subject }) =>
        follow((cursor) => listEvents<Subject>({ cursor, subject: options?.subject }, options), options),
    },
    webhooks: {
      create: api.createWebhook,
      get: api.getWebhook,
      list: api.listWebhooks,
      update: api.updateWebhook,
      delete: api.deleteWebhook,
      deliveries: api.listWebhookDeliveries,
      replay: api.replayWebhook,
      rotate: api.rotateWebhookSecret,
    },
    rates: { get: api.getRates, put: api.putRates },
    chain: { get: api.getChain },
    ledger: {
      trialBalance: api.getTrialBalance,
      /** The file may be large, so it comes unread: take `.body` or `.text()`. */
      export: api.exportLedger,
      /** With `full`, it reads all history. */
      reconcile: (options?: RequestOptions & { full?: boolean }) => api.reconcile({ full: options?.full }, options),
    },
    // These leave out `format`, since their answer is read as JSON.
    reports: {
      profit: (query?: Types.ProfitQuery, options?: RequestOptions) => api.getProfit(query, options),
      balanceSheet: (query?: Types.StandingQuery, options?: RequestOptions) => api.getBalanceSheet(query, options),
      safeguarding: (query?: Types.StandingQuery, options?: RequestOptions) => api.getSafeguarding(query, options),
    },
    periods: {
      list: (options?: RequestOptions) => api.listPeriods({}, options),
      /** `id` is a month, as in `2026-12`. */
      close: api.closePeriod,
    },
    bank: {
      /** `file` is a camt.053. Importing it again changes nothing. */
      import: api.importBankStatements,
      statements: api.listBankStatements,
      entries: api.listBankEntries,
      book: api.bookBankEntry,
      unbook: api.unbookBankEntry,
      withdraw: api.withdrawBankStatement,
      bookProposals: api.bookProposals,
    },
    treasury: {
      get: api.getTreasury,
      movements: api.listMovements,
      trades: api.listTrades,
      purchase: api.createPurchase,
      sell: api.createSale,
      sweep: api.createSweep,
      reverse: ({ id, kind }: Pick<Types.Trade, 'id' | 'kind'>, body: Reason, options?: RequestOptions) =>
        api[reversals[kind]](id, body, options),
    },
    adjustments: {
      create: api.createAdjustment,
      get: api.getAdjustment,
      list: api.listAdjustments,
      /** It needs another person's key than the one that proposed it. */
      approve: api.approveAdjustment,
      reject: api.rejectAdjustment,
    },
    screenings: { create: api.screenName },
    sanctionsList: {
      get: api.getSanctionsList,
      put: api.putSanctionsList,
      list: (options?: RequestOptions) => api.listSanctionsLists({}, options),
      /** `id` is the list's name. */
      withdraw: api.withdrawSanctionsList,
    },
    reviews: { get: api.getReview, list: api.listReviews, decide: api.decideReviews },
    cases: { get: api.getCase, list: api.listCases, resolve: api.resolveCase },
    auditLog: {
      list: api.listAuditLog,
      /** CSV, which comes unread: take `.body` or `.text()`. */
      export: api.exportAuditLog,
    },
    erasures: { create: api.createErasure },
    keys: {
      create: api.createKey,
      list: (options?: RequestOptions) => api.listKeys({}, options),
      revoke: api.revokeKey,
    },
    sandbox: {
      /** The simulated rails' own records. */
      payouts: api.listSandboxPayouts,
      /** A key that counts as another person, as one from `causeway keys create` does. */
      createKey: api.createSandboxKey,
      clock: api.getClock,
      /** Resolves once what fell due has run. */
      advance: (seconds: number, options?: RequestOptions) => api.advanceClock({ advance_seconds: seconds }, options),
      /** Mints this much USDC, as in `'5000.00'`, into the vault. */
      topUp: (amount: string, options?: RequestOptions) =>
        api.topUpVault({ amount, currency: 'USDC' }, options) as Promise<{ amount: string; currency: 'USDC' }>,
      /** Takes a rail down for this long on the sandbox's clock. 0 brings it back. */
      outage: (rail: Rail, seconds: number, options?: RequestOptions) => api.startOutage(rail, { seconds }, options),
    },
  }
}
