import { Hono } from 'hono'
import type { Services } from '../../operations/services.ts'
import type { CommitServices } from '../../saga/commit.ts'
import { exportLedger, exportQuery } from '../export/export-ledger.ts'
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
import type { ConsoleEnv, ConsoleOptions, Visit } from './visit.ts'

export type { ConsoleOptions }

/** Everything under `/console`. */
export function consoleApp(
  services: CommitServices & Pick<Services, 'callers' | 'chain' | 'closing' | 'intake' | 'log' | 'market' | 'senders'>,
  options: ConsoleOptions = {},
): Hono<ConsoleEnv> {
  const app = new Hono<ConsoleEnv>().onError(errorPage)
  const using =
    (handle: (visit: Visit, given: typeof services) => Promise<Response>) =>
    (visit: Visit): Promise<Response> =>
      handle(visit, services)
  app.use((visit, next) => {
    visit.set('services', services)
    visit.set('options', options)
    return next()
  })
  app.use(strictHeaders, ownFormsOnly(services.settings))
  app.get('/assets/:name', serveAsset)
  app.get('/sign-in', using(signInPage)).post(using(submitSignIn))
  app.post('/sign-out', signOut)

  app.use(staffOnly)
  app.get('/', using(overviewPage))
  app.get('/search', using(searchPage))
  app.get('/transfers', using(transfersPage))
  app.get('/transfers/:id', transferPage)
  app.get('/cases', casesPage)
  app.get('/cases/:id', casePage).post(using(decideCase))
  app.get('/settlements', settlementsPage)
  app.get('/tx/:id', using(transactionPage))
  app.get('/address/:id', using(addressPage))
  app.get('/block/:id', using(blockPage))
  app.get('/ledger', trialBalancePage)
  app.get('/ledger/statement', statementPage)
  app.get('/ledger/export', (visit) => exportLedger(services, visit, readQuery(visit, exportQuery.shape)))
  app.get('/accounts', accountsPage)
  app.get('/accounts/:id', accountPage)
  app.get('/profit', using(profitPage))
  app.get('/reconciliation', reconciliationPage).post(using(runReconciliation))
  app.get('/audit-log', auditLogPage)
  const { sendForm } = options
  if (sendForm)
    app.get('/send', (visit) => sendPage(visit, sendForm)).post((visit) => submitSend(visit, services, sendForm))

  app.all('*', (visit) => {
    if (visit.req.path === '/console/') return visit.redirect('/console', 303)
    throw missing('page')
  })
  return app
}
