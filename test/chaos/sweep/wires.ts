import { drizzle } from 'drizzle-orm/postgres-js'
import { Cut } from '../../support/rpc-proxy.ts'
import { cross } from './tripwire.ts'

const errorWith = (code, message) => () => Object.assign(new Error(message), { code })
const connectionClosed = errorWith('CONNECTION_CLOSED', 'write CONNECTION_CLOSED 127.0.0.1:5432')
const socketHungUp = errorWith('ECONNRESET', 'socket hang up')

const overriding = (target, overrides) =>
  new Proxy(target, { get: (_, name) => (Object.hasOwn(overrides, name) ? overrides[name] : target[name]) })

const tablesWrittenBy = (statement) =>
  [...statement.replaceAll('"', '').matchAll(/\b(?:insert into|update|delete from)\s+(\w+\.\w+)/gi)].map(
    ([, table]) => table,
  )

const listed = (tables) => [...new Set(tables)].sort().join(', ') || 'nothing'

/** The gateway's transactions and lone writes. pg-boss keeps the bare client, for handing out and retiring jobs. */
export function wireDatabase(connection, tripwire) {
  const client = connection.db.$client

  /** A transaction is named for what it wrote, so it reaches the tripwire with only its COMMIT left to do. */
  async function begin(work) {
    let mode
    const result = await client.begin(async (session) => {
      const tables = []
      const unsafe = (statement, ...rest) => {
        tables.push(...tablesWrittenBy(statement))
        return session.unsafe(statement, ...rest)
      }
      const value = await work(overriding(session, { unsafe }))
      mode = tripwire.reach(`commit of ${listed(tables)}`)
      if (mode === 'fails before') throw connectionClosed()
      return { value }
    })
    if (mode) throw connectionClosed()
    return result.value
  }

  /** Like the client's own queries, a write runs only when it is awaited or asked for its `values`. */
  function unsafe(statement, ...rest) {
    const query = client.unsafe(statement, ...rest)
    const tables = tablesWrittenBy(statement)
    // When a key was last used is noted now and then, by whichever request comes first.
    if (tables.every((table) => table === 'gateway.api_key')) return query
    const run = (shaped) => cross(tripwire, `write to ${listed(tables)}`, async () => shaped, connectionClosed)
    // biome-ignore lint/suspicious/noThenProperty: it stands in for a query, which is a thenable.
    return { then: (...handlers) => run(query).then(...handlers), values: () => run(query.values()) }
  }

  return { ...connection, db: drizzle(overriding(client, { begin, unsafe })) }
}

export function wireNode(proxy, tripwire) {
  proxy.on('*', ({ method, forward }) => cross(tripwire, method, forward, () => new Cut()))
  return [proxy.url]
}

/** Every method of a rail. `afterCall` runs once the rail has acted, before it is heard. */
export function wireRails(corridors, tripwire, afterCall) {
  const wire = (rail) => {
    const methods = Object.keys(rail).filter((name) => typeof rail[name] === 'function')
    const wired = methods.map((name) => [
      name,
      (...args) => cross(tripwire, `rail ${name}`, () => rail[name](...args).finally(afterCall), socketHungUp),
    ])
    return { ...rail, ...Object.fromEntries(wired) }
  }
  return Object.fromEntries(
    Object.entries(corridors).map(([name, corridor]) => [name, { ...corridor, rail: wire(corridor.rail) }]),
  )
}
