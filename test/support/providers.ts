import { once } from 'node:events'
import { serve } from '@hono/node-server'
import { expect, onTestFinished, vi } from 'vitest'
import { freshPayout } from '../../rails/conformance/payouts.ts'
import { checkRail } from '../../rails/index.ts'
import { railRules } from '../../rails/rules/all.ts'

export const payoutTo = (rail, account, more = {}) => {
  const payout = freshPayout(railRules[rail])
  return { ...payout, recipient: { ...payout.recipient, account }, ...more }
}

/** Runs the conformance suite, and gives the names of the checks that it skipped. */
export async function expectConformant({ recipients, ...options }) {
  const to = (account) => (payout) => ({ ...payout, recipient: { ...payout.recipient, account } })
  const payouts = Object.fromEntries(Object.entries(recipients).map(([kind, account]) => [kind, to(account)]))
  const { checks } = await checkRail({ ...options, payouts })
  expect(checks.filter(({ status }) => status === 'failed')).toEqual([])
  return checks.filter(({ status }) => status === 'skipped').map(({ name }) => name)
}

/** Reads a statement to its end. */
export async function statementOf(rail, options) {
  const lines = []
  for (let cursor = null; ; ) {
    const page = await rail.statement(cursor, options)
    if (page.lines.length === 0) return lines
    lines.push(...page.lines)
    cursor = page.cursor
  }
}

/** Catches the callbacks that a stand-in sends, as the gateway would give them to an adapter. */
export function catchCallbacks(standIn) {
  const url = `${standIn.url}/callback`
  const caught = []
  const realFetch = fetch
  standIn.callbackUrl = url
  vi.spyOn(globalThis, 'fetch').mockImplementation(async (to, request) => {
    if (to !== url) return realFetch(to, request)
    caught.push({ ...request, url, body: Buffer.from(request.body), isOnSecretPath: false })
    return new Response()
  })
  return caught
}

/** Serves `answer(request)` on loopback until the test ends, and gives its URL. */
export async function startHost(answer) {
  const server = serve({ fetch: answer, port: 0, hostname: '127.0.0.1', overrideGlobalObjects: false })
  onTestFinished(() => void server.close().closeAllConnections())
  await once(server, 'listening')
  return `http://127.0.0.1:${server.address().port}`
}
