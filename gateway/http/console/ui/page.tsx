/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { ContentfulStatusCode } from 'hono/utils/http-status'
import { networks } from '../../../../chain/index.ts'
import type { Settings } from '../../../saga/settings.ts'
import { mayChange, mayRead } from '../../access.ts'
import { rolesTo } from '../../permissions.ts'
import { sendText } from '../../send-text.ts'
import { assetPath } from '../assets.ts'
import type { ConsoleContext } from '../context.ts'
import type { Flash } from '../submit.ts'
import { Heading } from './blocks.tsx'
import { grouped, type Html } from './html.ts'

const sections = {
  Overview: '/console',
  Transfers: '/console/transfers',
  Batches: '/console/batches',
  Names: '/console/name-check',
  Cases: '/console/cases',
  Rails: '/console/rails',
  Explorer: '/console/settlements',
  Ledger: '/console/ledger',
  Accounts: '/console/accounts',
  Books: '/console/profit',
  Reconciliation: '/console/reconciliation',
  'Audit log': '/console/audit-log',
  Send: '/console/send',
}

interface PageOptions {
  title: string
  section?: keyof typeof sections
  status?: ContentfulStatusCode
  /** Set while the page should keep itself up to date. It must change whenever the content does. */
  revision?: number | string
}

export function page(
  context: ConsoleContext,
  { title, section, status, revision }: PageOptions,
  content: Child,
): Response {
  const document = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${title} · Causeway`}</title>
        <link rel="icon" href={assetPath('icon.svg')} />
        <link rel="stylesheet" href={assetPath('console.css')} />
        <script type="module" src={assetPath('live.js')} />
      </head>
      <body>
        {context.var.caller && <Masthead context={context} section={section} />}
        <main id="main" tabindex={-1} data-revision={revision}>
          {context.var.flash && <FlashNotice {...context.var.flash} />}
          {content}
        </main>
        <div id="announcer" class="unseen" role="status" />
      </body>
    </html>
  )
  const text = `<!doctype html>${document}`
  const headers = { 'content-type': 'text/html; charset=UTF-8', 'cache-control': 'no-store' }
  return sendText(context, text, status ?? 200, headers)
}

const FlashNotice = ({ title, detail, fellShort, links }: Flash): Html => (
  <p id="flash" class={`notice ${fellShort ? 'warn' : 'good'}`} role="status">
    <strong>{title}</strong> {detail}
    {links?.map(({ path, text }) => [' ', <a href={path}>{text}</a>])}
  </p>
)

/** The front page of a section that is one list. */
export const listPage = (
  context: ConsoleContext,
  {
    section,
    note,
    tabs,
    status,
  }: { section: keyof typeof sections; note: Child; tabs?: Child; status?: ContentfulStatusCode },
  ...list: Child[]
): Response =>
  page(context, { title: section, section, status }, [
    <Heading title={section} note={note}>
      {tabs}
    </Heading>,
    <div class="card">{list}</div>,
  ])

export const Brand = (): Html => (
  <a class="brand" href="/console">
    <img src={assetPath('icon.svg')} alt="" width="22" height="22" />
    Causeway
  </a>
)

const networkName = ({ mode, chain }: Settings): string =>
  mode === 'sandbox' ? 'Sandbox' : chain.isAnvil ? 'Anvil' : (networks[chain.id]?.name ?? `Chain ${chain.id}`)

function Masthead({ context, section }: { context: ConsoleContext; section: string | undefined }): Html {
  const { services, caller, options, openCaseCount } = context.var
  const isHidden: Record<string, boolean> = {
    Send: !options.sendForm || !mayChange(caller, rolesTo.sendFromConsole),
    Names:
      !mayChange(caller, rolesTo.checkName) ||
      !Object.values(services.settings.corridors).some(({ rail }) => rail.lookUpName),
    'Audit log': !mayRead(caller, rolesTo.readAuditLog),
  }
  const shown = Object.entries(sections).filter(([name]) => !isHidden[name])
  const onlyReads = caller.roles.every((role) => role === 'auditor')
  return (
    <header class="masthead">
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <div class="bar">
        <Brand />
        <span class="badge neutral">{networkName(services.settings)}</span>
        <search>
          <form action="/console/search">
            <input
              type="search"
              name="q"
              aria-label="Search"
              aria-keyshortcuts="/"
              placeholder="Search by id, name, reference, phone or hash"
              value={context.req.path === '/console/search' ? context.req.query('q') : undefined}
              required
            />
          </form>
        </search>
        <form class="who" method="post" action="/console/sign-out">
          <span class="muted wide">{onlyReads ? `${caller.name} (read only)` : caller.name}</span>
          <button type="submit" class="quiet">
            Sign out
          </button>
        </form>
      </div>
      <nav aria-label="Sections">
        {shown.map(([name, href]) => (
          <a href={href} aria-current={name === section ? 'page' : undefined}>
            {name} {name === 'Cases' && openCaseCount > 0 && <span class="badge warn">{grouped(openCaseCount)}</span>}
          </a>
        ))}
        <a href="/docs">API</a>
      </nav>
    </header>
  )
}
