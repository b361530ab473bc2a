import { setTimeout as sleep } from 'node:timers/promises'
import { NodeError } from '../../../chain/index.ts'

export type NodeAnswer<Value> = { kind: 'answered'; value: Value } | { kind: 'silent'; reason: string }

const waitMaxMs = 10_000

/** A page shows what the books say even when the node is down, so no answer is a value here, not an error. */
export async function askNode<Value>(question: Promise<Value>): Promise<NodeAnswer<Value>> {
  const answered = new AbortController()
  const timeout = sleep(waitMaxMs, undefined, { signal: answered.signal }).then(() => {
    throw new NodeError(`It gave no answer in ${waitMaxMs / 1000} seconds.`)
  })
  try {
    return { kind: 'answered', value: await Promise.race([question, timeout]) }
  } catch (error) {
    if (error instanceof NodeError) return { kind: 'silent', reason: error.message }
    throw error
  } finally {
    answered.abort()
  }
}
