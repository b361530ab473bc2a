// Loaded into the old version. It carries out a `paid` verdict within milliseconds, which a signal from outside
// would sometimes miss, so the process kills itself once it has answered the request that has this idempotency key.
import { subscribe } from 'node:diagnostics_channel'

subscribe('http.server.response.finish', ({ request }) => {
  if (request.headers['idempotency-key'] === 'then-crash') process.kill(process.pid, 'SIGKILL')
})
