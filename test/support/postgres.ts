import { execFile, execFileSync } from 'node:child_process'
import { chownSync, existsSync, mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'

/** The folder that holds `initdb`, or undefined where no Postgres server is installed. */
export function findPostgres() {
  try {
    const binDir = execFileSync('pg_config', ['--bindir'], { encoding: 'utf8', stdio: 'pipe' }).trim()
    return existsSync(join(binDir, 'initdb')) ? binDir : undefined
  } catch {
    return undefined
  }
}

export async function freePort() {
  const server = createServer()
  await new Promise((resolve) => server.listen(0, '127.0.0.1', () => resolve(null)))
  const { port } = server.address()
  await new Promise((resolve) => server.close(resolve))
  return port
}

/** Postgres refuses to run as root, so root runs it as `nobody`. */
function serverUser() {
  if (process.getuid?.() !== 0) return {}
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }))
  return { uid: id('-u'), gid: id('-g') }
}

/** Starts a throwaway Postgres server on loopback. `settings` are postgresql.conf names and values. */
export async function startPostgres(settings = {}) {
  const binDir = findPostgres()
  if (!binDir) throw new Error('No Postgres server is installed: `pg_config --bindir` must hold initdb.')
  const dir = mkdtempSync(join(tmpdir(), 'causeway-postgres-'))
  const user = serverUser()
  if (user.uid) chownSync(dir, user.uid, user.gid)
  const run = (program, ...args) => promisify(execFile)(join(binDir, program), args, { ...user, cwd: dir })
  const port = await freePort()
  const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: dir, max_connections: 300, ...settings }
  const options = Object.entries(all).map(([name, value]) => `-c ${name}=${value}`)
  const control = (...args) => run('pg_ctl', '-D', 'data', '-l', 'log', '-o', options.join(' '), '-w', ...args)

  await run('initdb', '-D', 'data', '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync')
  await control('start')
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    dir,
    /** `immediate` is a crash: the server recovers from its log. */
    restart: (mode = 'immediate') => control('restart', '-m', mode),
    async stop() {
      await control('stop', '-m', 'immediate')
      rmSync(dir, { recursive: true })
    },
  }
}
