import { once } from 'node:events'
import { connect, createServer } from 'node:net'

/** Postgres's CommandComplete message for a COMMIT. */
const committed = Buffer.from('C\0\0\0\x0bCOMMIT\0', 'latin1')

/** A loopback TCP proxy in front of Postgres, which can cut and silence connections. */
export async function startDatabaseProxy(databaseUrl) {
  const target = new URL(databaseUrl)
  const cuts = new Set()
  let commitsToLose = 0
  let silenceAfter

  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: target.hostname, port: Number(target.port), noDelay: true })
    function cut() {
      cuts.delete(cut)
      near.destroy()
      far.destroy()
    }
    cuts.add(cut)
    for (const socket of [near, far]) socket.on('error', cut)
    near.on('close', cut)
    near.on('data', function forward(chunk) {
      far.write(chunk)
      if (!silenceAfter || !chunk.includes(silenceAfter)) return
      silenceAfter = undefined
      // `cutAll` spares it, so that only the gateway's own defences can end its session.
      cuts.delete(cut)
      near.off('data', forward).resume()
    })
    far.on('end', () => near.end())
    far.on('data', (chunk) => {
      if (commitsToLose === 0 || !chunk.includes(committed)) return near.write(chunk)
      commitsToLose--
      return cut()
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  function cutAll() {
    for (const cut of cuts) cut()
  }
  return {
    url: Object.assign(new URL(databaseUrl), { port: server.address().port }).href,
    cutAll,
    /** The next `count` transactions commit, and their connections are cut before they hear so. */
    loseCommitAnswers(count) {
      commitsToLose = count
    },
    /** The next connection to send `text` says nothing more, and stays open, as if its process had frozen there. */
    silenceAfter(text) {
      silenceAfter = text
    },
    heal() {
      commitsToLose = 0
      silenceAfter = undefined
    },
    async stop() {
      cutAll()
      await new Promise((resolve) => server.close(resolve))
    },
  }
}
