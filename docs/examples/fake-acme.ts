import { createHmac } from 'node:crypto'
import { once } from 'node:events'
import type { Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { type HttpBindings, serve } from '@hono/node-server'
import { Hono } from 'hono'
import { bearerAuth } from 'hono/bearer-auth'

type Payment = { id: string; order: unknown; state: string; receipt?: string; reason?: string; paidAt?: string }

/** The sandbox of an imaginary provider, on loopback and in memory. */
export async function startFakeAcme(apiKey: string): Promise<{ url: string; stop(): void }> {
  const payments = new Map<string, Payment>()
  const statement: Payment[] = []

  function outcomeFor(phone: string): Omit<Payment, 'id' | 'order'> {
    if (phone === '+256772000001') return { state: 'FAILED', reason: 'PAYEE_NOT_FOUND' }
    if (phone === '+256772000002') return { state: 'PENDING' }
    if (phone === '+256772000004') return { state: 'FAILED', reason: 'NOT_ENOUGH_FUNDS' }
    return { state: 'SUCCESSFUL', receipt: `ACME${statement.length + 1}`, paidAt: new Date().toISOString() }
  }

  function callBack(url: string, payment: Payment): void {
    const body = JSON.stringify(payment)
    const headers = { 'x-signature': createHmac('sha256', apiKey).update(body).digest('hex') }
    fetch(url, { method: 'POST', headers, body }).catch(() => {})
  }

  const app = new Hono<{ Bindings: HttpBindings }>()
    .use(bearerAuth({ token: apiKey }))
    .post('/payments/:id', async (c) => {
      const id = c.req.param('id')
      const order = await c.req.json()
      if (payments.has(id)) return c.json({ error: 'RESOURCE_ALREADY_EXIST' }, 409)
      const payment = { id, order, ...outcomeFor(order.phone) }
      payments.set(id, payment)
      if (payment.state === 'SUCCESSFUL') statement.push(payment)
      if (payment.state !== 'PENDING') callBack(c.req.header('x-callback') ?? '', payment)
      if (order.phone === '+256772000003') c.env.incoming.socket.destroy()
      return c.json(payment, 201)
    })
    .get('/payments/:id', (c) => {
      const payment = payments.get(c.req.param('id'))
      return payment ? c.json(payment) : c.notFound()
    })
    .post('/payments/:id/cancel', async (c) => {
      const id = c.req.param('id')
      const order = await c.req.json()
      const payment = payments.get(id) ?? { id, order, state: 'PENDING' }
      if (payment.state === 'PENDING') payment.state = 'CANCELLED'
      payments.set(id, payment)
      return c.json(payment)
    })
    .get('/statement', (c) =>
      c.json({ payments: statement.slice(Number(c.req.query('after'))), next: String(statement.length) }),
    )

  const server = serve({ fetch: app.fetch, hostname: '127.0.0.1', port: 0 }) as Server
  await once(server, 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  }
}
