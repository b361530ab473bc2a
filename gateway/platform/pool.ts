import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import pLimit from 'p-limit'
import { Problem } from './problem.ts'

type Task = (...args: never[]) => unknown

/** Keeps heavy work off the thread that serves requests. */
export interface Pool {
  /**
   * Calls `task` in another process, and gives its result or throws what it threw. Both ways, only plain data crosses.
   * Give `inputBytes` if the work grows with the input's size. A file has none, since a small one may unpack.
   */
  run<Args extends unknown[], Result>(
    task: (...args: Args) => Result,
    args: NoInfer<Args>,
    inputBytes?: number,
  ): Promise<Awaited<Result>>
}

interface PoolOptions {
  /** A module that calls `serveTasks`. */
  entry: URL
  processesMax: number
  heapMegabytesMax: number
  taskMsMax: number
  closing?: AbortSignal
}

type Reply = { value: unknown } | { problem: ConstructorParameters<typeof Problem> } | { error: unknown }

/** Starting a process takes about a second, and keeping one takes its memory. */
const idleMsMax = 20_000
/** An input of up to this size takes some tens of milliseconds, so it is worked on in this process. */
const inlineBytesMax = 256 * 1024

const exhausted = (): Problem =>
  new Problem('body_too_large', 'The file takes too much time or memory to read. Split it, or leave less in it.')

/** The pool is of processes, because a thread that asks for too much memory at once aborts the process that it is in. */
export function createPool(options: PoolOptions): Pool {
  const { processesMax, taskMsMax, closing } = options
  const limit = pLimit(processesMax)
  const idle = new Map<ChildProcess, NodeJS.Timeout>()

  function takeFromIdle(child: ChildProcess): ChildProcess {
    clearTimeout(idle.get(child))
    idle.delete(child)
    return child
  }
  const end = (child: ChildProcess): boolean => takeFromIdle(child).kill('SIGKILL')
  closing?.addEventListener('abort', () => [...idle.keys()].map(end))

  async function runInProcess(name: string, args: unknown[]): Promise<unknown> {
    const waiting = [...idle.keys()].findLast(({ connected }) => connected)
    const child = waiting ? takeFromIdle(waiting) : start(options)
    child.ref()
    const overdue = setTimeout(end, taskMsMax, child)
    const reply = await ask(child, { name, args }).finally(() => clearTimeout(overdue))
    child.unref()
    idle.set(child, setTimeout(end, closing?.aborted ? 0 : idleMsMax, child).unref())
    if ('value' in reply) return reply.value
    throw 'problem' in reply ? new Problem(...reply.problem) : reply.error
  }
  const run = async (task: Task, args: never[], inputBytes = Infinity): Promise<unknown> =>
    inputBytes <= inlineBytesMax ? task(...args) : limit(runInProcess, task.name, args)
  return { run } as Pool
}

/** The process gets none of our environment, and so none of our secrets. It keeps us from exiting only during a task. */
function start({ entry, heapMegabytesMax }: PoolOptions): ChildProcess {
  const loader = entry.pathname.endsWith('.ts')
    ? [`--import=${pathToFileURL(createRequire(entry).resolve('tsx'))}`]
    : []
  const child = fork(entry, {
    execArgv: [...loader, `--max-old-space-size=${heapMegabytesMax}`],
    env: {},
    serialization: 'advanced',
    stdio: 'ignore',
  })
  child.channel?.unref()
  return child
}

async function ask(child: ChildProcess, task: object): Promise<Reply> {
  const settled = new AbortController()
  const { signal } = settled
  const died = once(child, 'exit', { signal }).then(([code, cause]) => {
    // We kill one that is overdue, and V8 aborts one whose heap is full. Anyone else's kill says nothing of the task.
    if (child.killed || ['SIGABRT', 'SIGTRAP'].includes(cause)) throw exhausted()
    throw new Error(`A process of the pool ended, with ${cause ?? `code ${code}`}.`)
  })
  // A process that dies before it has taken the task is reported by its exit.
  child.send(task, () => {})
  const [reply] = await Promise.race([once(child, 'message', { signal }), died]).finally(() => settled.abort())
  return reply
}

/**
 * Makes this process one that a pool can start. It takes each task's name, and a way to import the module that exports
 * the task, so that a process loads only what it is asked to run.
 */
export function serveTasks<Name extends string>(
  modules: { [Each in Name]: () => Promise<NoInfer<Record<Each, Task>>> },
): void {
  // A signal to the whole process group must not cut short what the parent is finishing. This process ends with it.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => {})
  process.on('message', async ({ name, args }: { name: Name; args: never[] }) => {
    let reply: Reply
    try {
      reply = { value: await (await modules[name]())[name](...args) }
    } catch (error) {
      reply = error instanceof Problem ? { problem: [error.code, error.message, error.errors, error.plain] } : { error }
    }
    process.send?.(reply)
  })
}
