import { Hono } from 'hono'
import { bankFileBytesMax } from '../../../rails/index.ts'
import type { Services } from '../../operations/services.ts'
import { fileBytesMax } from '../../payroll/table.ts'
import { countOpenCases } from '../../records/cases.ts'
import type { DriveServices } from '../../saga/drive.ts'
import { authorize, casesHiddenFrom } from '../access.ts'
import { exportLedger, exportQuery } from '../export/export-ledger.ts'
import type { Limiter, RouteLimits } from '../limiter.ts'
import { type Access, rolesTo, rolesToDecideCases } from '../permissions.ts'
import { smallBytesMax } from '../read-body.ts'
import { serveAsset } from './assets.ts'
import type { ConsoleContext, ConsoleEnv, ConsoleOptions, SendForm } from './context.ts'
import { ownFormsOnly, signedInOnly, strictHeaders } from './guards.ts'
import { accountMoneyPage, submitFunding, submitPrices, submitReversal } from './pages/account-money.tsx'
import { accountPage, accountsPage } from './pages/accounts.tsx'
import { addressPage } from './pages/address.tsx'
import { adjustmentsPage, submitDecision, submitProposal } from './pages/adjustments.tsx'
import { auditLogPage, downloadAuditLog } from './pages/audit-log.tsx'
import { bankPage } from './pages/bank.tsx'
import {
  submitBooking,
  submitImport,
  submitProposals,
  submitStatement,
  submitUnbooking,
  submitWithdrawal,
} from './pages/bank-actions.ts'
import { batchesPage, batchPage, downloadResults, submitRepeat, submitRetry } from './pages/batches.tsx'
import { blockPage } from './pages/block.tsx'
import { returnPage, submitReturn } from './pages/book-return.tsx'
import { cancelBatchPage, cancelPage, submitBatchCancel, submitCancel } from './pages/cancel.tsx'
import { casePage, decideCase } from './pages/case.tsx'
import { casesPage } from './pages/cases.tsx'
import { downloadFindings, draftPage, submitApproval, submitDiscard, submitRemoval } from './pages/draft.tsx'
import { erasurePage, submitErasure } from './pages/erasure.tsx'
import { errorPage, missing } from './pages/error.tsx'
import { journalPage } from './pages/journal.tsx'
import { manageAccountPage, submitAccountChange } from './pages/manage-account.tsx'
import { nameCheckPage, submitNameCheck } from './pages/name-check.tsx'
import { openAccountPage, submitAccount } from './pages/open-account.tsx'
import { overviewPage } from './pages/overview.tsx'
import { periodsPage, submitClose } from './pages/periods.tsx'
import { railsPage, switchRails } from './pages/rails.tsx'
import { recipientPage, submitOnRecipient } from './pages/recipient.tsx'
import { newRecipientPage, recipientsPage, submitRecipient, submitRecipientFile } from './pages/recipients.tsx'
import { reconciliationPage, runReconciliation } from './pages/reconciliation.tsx'
import { balanceSheetPage, profitPage, safeguardingPage } from './pages/reports.tsx'
import { decideMany, reviewsPage } from './pages/reviews.tsx'
import { searchPage } from './pages/search.tsx'
import { sendPage, submitSend } from './pages/send.tsx'
import { settlementsPage } from './pages/settlements.tsx'
import { signInPage, signOut, submitSignIn } from './pages/sign-in.tsx'
import { downloadStatement, statementPage } from './pages/statement.tsx'
import { transactionPage } from './pages/transaction.tsx'
import { downloadReceipt, transferPage } from './pages/transfer.tsx'
import { transfersPage } from './pages/transfers.tsx'
import { submitTrade, submitTradeReversal, treasuryPage } from './pages/treasury.tsx'
import { trialBalancePage } from './pages/trial-balance.tsx'
import { downloadTemplate, submitUpload, uploadPage } from './pages/upload.tsx'
import { readQuery, timeField } from './read-input.ts'

export type { ConsoleOptions }

type ConsoleServices = DriveServices &
  Pick<Services, 'callers' | 'chain' | 'closing' | 'cursorKey' | 'intake' | 'log' | 'market' | 'pool' | 'senders'>

type ConsoleRoute = [
  method: 'get' | 'post',
  path: string,
  access: Access,
  handle: (context: ConsoleContext, services: ConsoleServices) => Response | Promise<Response>,
  limits?: RouteLimits,
]

const large: RouteLimits = { large: true }
const takesFile = (bytesMax: number): RouteLimits => ({ large: true, bodyBytesMax: bytesMax + smallBytesMax })

const routes: ConsoleRoute[] = [
  ['get', '/', 'staff', overviewPage],
  ['get', '/search', 'staff', searchPage, large],
  ['get', '/transfers', 'staff', transfersPage],
  ['get', '/transfers/:id', 'staff', transferPage],
  ['get', '/transfers/:id/receipt', 'staff', downloadReceipt],
  ['get', '/transfers/:id/cancel', 'staff', (context) => cancelPage(context)],
  ['post', '/transfers/:id/cancel', rolesTo.cancel, submitCancel],
  ['get', '/transfers/:id/return', 'staff', (context) => returnPage(context)],
  ['post', '/transfers/:id/return', rolesTo.bookReturn, submitReturn],
  ['get', '/batches', 'staff', batchesPage],
  ['get', '/batches/:id', 'staff', (context) => batchPage(context)],
  ['get', '/batches/:id/results.csv', 'staff', downloadResults, large],
  ['post', '/batches/:id/retry', rolesTo.makeDraft, submitRetry, large],
  ['post', '/batches/:id/repeat', rolesTo.makeDraft, submitRepeat, large],
  ['get', '/batches/:id/cancel', 'staff', (context) => cancelBatchPage(context)],
  ['post', '/batches/:id/cancel', rolesTo.cancel, submitBatchCancel, large],
  ['get', '/drafts/new', 'staff', (context) => uploadPage(context)],
  ['get', '/drafts/template.csv', 'staff', downloadTemplate],
  ['post', '/drafts', rolesTo.makeDraft, submitUpload, takesFile(fileBytesMax)],
  ['get', '/drafts/:id', 'staff', (context, services) => draftPage(context, services)],
  ['get', '/drafts/:id/findings.csv', 'staff', downloadFindings],
  ['post', '/drafts/:id/approve', rolesTo.approveDraft, submitApproval, large],
  ['post', '/drafts/:id/remove-rows', rolesTo.changeDraft, submitRemoval, large],
  ['post', '/drafts/:id/discard', rolesTo.changeDraft, submitDiscard, large],
  ['get', '/name-check', 'staff', (context, services) => nameCheckPage(context, services)],
  ['post', '/name-check', rolesTo.checkName, submitNameCheck],
  ['get', '/cases', 'staff', casesPage],
  ['get', '/cases/:id', 'staff', casePage],
  ['post', '/cases/:id', rolesToDecideCases, decideCase],
  ['get', '/rails', 'staff', railsPage],
  ['post', '/rails', rolesTo.pauseRails, switchRails],
  ['get', '/reviews', rolesTo.seeMatches, reviewsPage],
  ['post', '/reviews', rolesTo.decideReviews, decideMany],
  ['get', '/settlements', 'staff', settlementsPage],
  ['get', '/tx/:id', 'staff', transactionPage],
  ['get', '/address/:id', 'staff', addressPage],
  ['get', '/block/:id', 'staff', blockPage],
  ['get', '/ledger', 'staff', trialBalancePage],
  ['get', '/journals/:id', 'staff', journalPage],
  ['get', '/ledger/statement', 'staff', statementPage],
  ['get', '/ledger/statement.csv', 'staff', downloadStatement],
  [
    'get',
    '/ledger/export',
    'staff',
    (context, services) =>
      exportLedger(
        services,
        context,
        readQuery(context, { ...exportQuery.shape, from: timeField, until: timeField, as_of: timeField }),
      ),
  ],
  ['get', '/accounts', 'staff', accountsPage],
  ['get', '/accounts/new', 'staff', (context) => openAccountPage(context)],
  ['post', '/accounts/new', rolesTo.openAccount, submitAccount],
  ['get', '/accounts/:id', 'staff', accountPage],
  ['get', '/accounts/:id/manage', 'staff', (context, services) => manageAccountPage(context, services)],
  ['post', '/accounts/:id/freeze', rolesTo.freeze, submitAccountChange('freeze')],
  ['post', '/accounts/:id/unfreeze', rolesTo.freeze, submitAccountChange('unfreeze')],
  ['post', '/accounts/:id/limits', rolesTo.setLimits, submitAccountChange('limits')],
  ['post', '/accounts/:id/details', rolesTo.changeDetails, submitAccountChange('details')],
  ['get', '/accounts/:id/money', 'staff', (context) => accountMoneyPage(context)],
  ['post', '/accounts/:id/fundings', rolesTo.fund, submitFunding],
  ['post', '/accounts/:id/reverse', rolesTo.reverseFunding, submitReversal],
  ['post', '/accounts/:id/prices', rolesTo.setPrices, submitPrices],
  ['get', '/accounts/:id/recipients', 'staff', (context) => recipientsPage(context)],
  ['get', '/accounts/:id/recipients/new', 'staff', (context) => newRecipientPage(context)],
  ['post', '/accounts/:id/recipients/new', rolesTo.saveRecipients, submitRecipient],
  ['post', '/accounts/:id/recipients/import', rolesTo.saveRecipients, submitRecipientFile, takesFile(fileBytesMax)],
  ['get', '/recipients/:id', 'staff', (context) => recipientPage(context)],
  ['post', '/recipients/:id/change', rolesTo.saveRecipients, submitOnRecipient('change')],
  ['post', '/recipients/:id/name-check', rolesTo.saveRecipients, submitOnRecipient('name-check')],
  ['post', '/recipients/:id/delete', rolesTo.saveRecipients, submitOnRecipient('delete')],
  ['get', '/bank', 'staff', bankPage],
  ['post', '/bank', rolesTo.bookBank, submitStatement, takesFile(bankFileBytesMax)],
  ['post', '/bank/import', rolesTo.bookBank, submitImport, large],
  ['post', '/bank/unbook', rolesTo.bookBank, submitUnbooking],
  ['post', '/bank/withdraw', rolesTo.bookBank, submitWithdrawal],
  ['post', '/bank/proposals', rolesTo.bookBank, submitProposals],
  ['post', '/bank/entries', rolesTo.bookBank, submitBooking],
  ['get', '/profit', 'staff', profitPage],
  ['get', '/balance-sheet', 'staff', balanceSheetPage],
  ['get', '/safeguarding', 'staff', safeguardingPage],
  ['get', '/treasury', 'staff', treasuryPage],
  ['post', '/treasury', rolesTo.trade, submitTrade],
  ['post', '/treasury/reverse', rolesTo.trade, submitTradeReversal],
  ['get', '/adjustments', 'staff', adjustmentsPage],
  ['post', '/adjustments', rolesTo.proposeAdjustment, submitProposal],
  ['post', '/adjustments/:id/approve', rolesTo.approveAdjustment, submitDecision('approve')],
  ['post', '/adjustments/:id/reject', rolesTo.rejectAdjustment, submitDecision('reject')],
  ['get', '/periods', 'staff', periodsPage],
  ['post', '/periods', rolesTo.closePeriod, submitClose],
  ['get', '/reconciliation', 'staff', reconciliationPage],
  ['post', '/reconciliation', rolesTo.storeReconciliation, runReconciliation, large],
  ['get', '/audit-log', rolesTo.readAuditLog, auditLogPage],
  ['get', '/audit-log/export', rolesTo.readAuditLog, downloadAuditLog],
  ['get', '/erasures', rolesTo.erase, (context) => erasurePage(context)],
  ['post', '/erasures', rolesTo.erase, submitErasure],
]

const sendRoutes = (form: SendForm): ConsoleRoute[] => [
  ['get', '/send', 'staff', (context, services) => sendPage(context, services, form)],
  ['post', '/send', rolesTo.sendFromConsole, (context, services) => submitSend(context, services, form)],
]

/** Every page and action behind the sign-in, with the roles that may use it. */
export const consoleRoutes = ({ sendForm }: ConsoleOptions): ConsoleRoute[] =>
  sendForm ? [...routes, ...sendRoutes(sendForm)] : routes

/** Everything under `/console`. */
export function consoleApp(services: ConsoleServices, admit: Limiter, options: ConsoleOptions = {}): Hono<ConsoleEnv> {
  const app = new Hono<ConsoleEnv>().onError(errorPage)
  app.use((context, next) => {
    context.set('services', services)
    context.set('options', options)
    return next()
  })
  app.use(strictHeaders, ownFormsOnly(services.settings))
  app.get('/assets/:name', serveAsset)
  app.get('/sign-in', (context) => signInPage(context, services)).post((context) => submitSignIn(context, services))
  app.post('/sign-out', signOut)

  app.use(signedInOnly)
  const all = consoleRoutes(options)
  for (const [method, path, access, handle, limits = {}] of all) {
    app.on(method, path, (context) =>
      admit(context, context.var.caller, limits, async ({ readBody, queue }) => {
        authorize(context.var.caller, { access, method })
        if (method === 'post') {
          context.set('body', readBody())
          await Promise.allSettled([context.var.body])
        }
        return queue(async () => {
          context.set('openCaseCount', await countOpenCases(services.db, casesHiddenFrom(context.var.caller)))
          return handle(context, services)
        })
      }),
    )
  }
  // A refused form is shown at the URL that it posts to. A later GET of that URL is sent to the nearest page above it.
  for (const [, path] of all.filter(([method]) => method === 'post')) {
    const pages = all.filter(([method, page]) => method === 'get' && path.startsWith(`${page}/`))
    const depth = Math.max(1, ...pages.map(([, page]) => page.split('/').length))
    app.get(path, (context) => context.redirect(context.req.path.split('/', depth + 1).join('/'), 303))
  }
  app.all('*', (context) => {
    if (context.req.path === '/console/') return context.redirect('/console', 303)
    throw missing('page')
  })
  return app
}
