import { Hono } from 'hono'
import { exportLedger, exportQuery } from '../export/export-ledger.ts'
import type { Gateway } from '../gateway.ts'
import { serveAsset } from './assets.ts'
import { ownFormsOnly, staffOnly, strictHeaders } from './guards.ts'
import { accountPage, accountsPage } from './pages/accounts.tsx'
import { addressPage } from './pages/address.tsx'
import { auditLogPage } from './pages/audit-log.tsx'
import { blockPage } from './pages/block.tsx'
import { casePage, decideCase } from './pages/case.tsx'
import { casesPage } from './pages/cases.tsx'
import { errorPage, missing } from './pages/error.tsx'
import { overviewPage } from './pages/overview.tsx'
import { profitPage } from './pages/profit.tsx'
import { reconciliationPage, runReconciliation } from './pages/reconciliation.tsx'
import { searchPage } from './pages/search.tsx'
import { sendPage, submitSend } from './pages/send.tsx'
import { settlementsPage } from './pages/settlements.tsx'
import { signInPage, signOut, submitSignIn } from './pages/sign-in.tsx'
import { statementPage } from './pages/statement.tsx'
import { transactionPage } from './pages/transaction.tsx'
import { transferPage } from './pages/transfer.tsx'
import { transfersPage } from './pages/transfers.tsx'
import { trialBalancePage } from './pages/trial-balance.tsx'
import { readQuery } from './read-input.ts'
import type { ConsoleEnv, ConsoleOptions } from './visit.ts'

export type { ConsoleOptions }

/** Everything under `/console`. */
export function consoleApp(gateway: Gateway, options: ConsoleOptions = {}): Hono<ConsoleEnv> {
  const app = new Hono<ConsoleEnv>().onError(errorPage)
  app.use((visit, next) => {
    visit.set('gateway', gateway)
    visit.set('options', options)
    return next()
  })
  app.use(strictHeaders, ownFormsOnly(gateway.settings))
  app.get('/assets/:name', serveAsset)
  app.get('/sign-in', signInPage).post(submitSignIn)
  app.post('/sign-out', signOut)

  app.use(staffOnly)
  app.get('/', overviewPage)
  app.get('/search', searchPage)
  app.get('/transfers', transfersPage)
  app.get('/transfers/:id', transferPage)
  app.get('/cases', casesPage)
  app.get('/cases/:id', casePage).post(decideCase)
  app.get('/settlements', settlementsPage)
  app.get('/tx/:id', transactionPage)
  app.get('/address/:id', addressPage)
  app.get('/block/:id', blockPage)
  app.get('/ledger', trialBalancePage)
  app.get('/ledger/statement', statementPage)
  app.get('/ledger/export', (visit) => exportLedger(gateway, visit, readQuery(visit, exportQuery.shape)))
  app.get('/accounts', accountsPage)
  app.get('/accounts/:id', accountPage)
  app.get('/profit', profitPage)
  app.get('/reconciliation', reconciliationPage).post(runReconciliation)
  app.get('/audit-log', auditLogPage)
  const { sendForm } = options
  if (sendForm) app.get('/send', (visit) => sendPage(visit, sendForm)).post((visit) => submitSend(visit, sendForm))

  app.all('*', (visit) => {
    if (visit.req.path === '/console/') return visit.redirect('/console', 303)
    throw missing('page')
  })
  return app
}
