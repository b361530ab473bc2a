import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import pLimit from 'p-limit'
import { Problem } from './problem.ts'

type Tasks = Record<string, (...args: never[]) => Promise<unknown>>

/** Runs one of another process's tasks, and gives its result or throws what it threw. */
export type Isolate<Its extends Tasks> = <Name extends keyof Its & string>(
  name: Name,
  ...args: Parameters<Its[Name]>
) => Promise<Awaited<ReturnType<Its[Name]>>>

export interface IsolateOptions {
  /** A module that calls `serveTasks`. */
  entry: URL
  processesMax: number
  heapMegabytesMax: number
  taskMsMax: number
  /** What to throw for a task that ran out of time or memory. */
  exhausted(): Error
  closing?: AbortSignal
}

type Reply = { value: unknown } | { problem: ConstructorParameters<typeof Problem> } | { error: unknown }

/** Starting a process takes half a second, and keeping one takes its memory. */
const idleMsMax = 20_000

/** A process, because a thread that asks for too much memory at once aborts the process that it is in. */
export function createIsolate<Its extends Tasks>(options: IsolateOptions): Isolate<Its> {
  const { processesMax, taskMsMax, exhausted, closing } = options
  const limit = pLimit(processesMax)
  const idle = new Map<ChildProcess, NodeJS.Timeout>()

  function takeFromIdle(child: ChildProcess): ChildProcess {
    clearTimeout(idle.get(child))
    idle.delete(child)
    return child
  }
  const end = (child: ChildProcess): boolean => takeFromIdle(child).kill('SIGKILL')
  closing?.addEventListener('abort', () => [...idle.keys()].map(end))

  async function run(name: string, args: unknown[]): Promise<unknown> {
    const waiting = [...idle.keys()].findLast(({ connected }) => connected)
    const child = waiting ? takeFromIdle(waiting) : start(options)
    child.ref()
    const overdue = setTimeout(end, taskMsMax, child)
    const reply = await ask(child, { name, args }, exhausted).finally(() => clearTimeout(overdue))
    child.unref()
    idle.set(child, setTimeout(end, closing?.aborted ? 0 : idleMsMax, child).unref())
    if ('value' in reply) return reply.value
    throw 'problem' in reply ? new Problem(...reply.problem) : reply.error
  }
  return ((name, ...args) => limit(run, name, args)) as Isolate<Its>
}

/** It is given none of our environment, so none of our secrets, and it keeps us from exiting only while it has a task. */
function start({ entry, heapMegabytesMax }: IsolateOptions): ChildProcess {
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

async function ask(child: ChildProcess, task: object, exhausted: () => Error): Promise<Reply> {
  const settled = new AbortController()
  const { signal } = settled
  const died = once(child, 'exit', { signal }).then(([code, cause]) => {
    if (['SIGABRT', 'SIGKILL', 'SIGTRAP'].includes(cause)) throw exhausted()
    throw new Error(`An isolated task’s process ended, with ${cause ?? `code ${code}`}.`)
  })
  // A process that dies before it has taken the task is reported by its exit.
  child.send(task, () => {})
  const [reply] = await Promise.race([once(child, 'message', { signal }), died]).finally(() => settled.abort())
  return reply
}

/** Makes this process one that `createIsolate` can start. It ends when its parent does. */
export function serveTasks(tasks: Tasks): void {
  process.on('message', async ({ name, args }: { name: string; args: never[] }) => {
    const reply: Reply = await (tasks[name] as Tasks[string])(...args).then(
      (value) => ({ value }),
      (error) =>
        error instanceof Problem ? { problem: [error.code, error.message, error.errors, error.plain] } : { error },
    )
    process.send?.(reply)
  })
}
