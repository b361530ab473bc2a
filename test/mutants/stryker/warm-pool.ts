import { EventEmitter } from 'node:events'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'

const name = 'warm'
let thread

/** Vitest's `threads` worker, except that every run gets the same thread, and with it the modules already loaded. */
function createPoolWorker({ distPath, env, execArgv }) {
  const events = new EventEmitter()
  const forward = (message) => events.emit('message', message)
  const answer = (type) => setImmediate(forward, { __vitest_worker_response__: true, type })
  const isCold = !thread
  let config

  return {
    name,
    on: (event, listener) => events.on(event, listener),
    off: (event, listener) => events.off(event, listener),
    deserialize: (data) => data,
    async start() {
      thread ??= new Worker(join(distPath, 'workers/threads.js'), { env, execArgv })
      thread.on('message', forward)
    },
    async stop() {
      thread.off('message', forward)
    },
    send(message) {
      const type = message.__vitest_worker_request__ && message.type
      if (type === 'start') config = message.context.config
      if (type === 'start' && !isCold) answer('started')
      else if (type === 'stop') answer('stopped')
      // The configuration names the tests to run, and a warm thread has only the first run's.
      else if (type === 'run') thread.postMessage({ ...message, context: { ...message.context, config } })
      else thread.postMessage(message)
    },
  }
}

/** A new thread would spend seconds on imports for every mutant. It is a plugin because Stryker overrides `pool`. */
export const warmPool = {
  name: 'warm-pool',
  configureVitest({ project }) {
    Object.assign(project.config, { pool: name, poolRunner: { name, createPoolWorker } })
  },
}
