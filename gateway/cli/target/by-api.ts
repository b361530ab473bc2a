import { readNote } from '../../sandbox/folder.ts'
import type { Admin, KeyJson } from './admin.ts'

/** Calls the sandbox that is running on `dataDir`, as its operator. */
export async function askSandbox<Answer>(
  dataDir: string,
  method: string,
  path: string,
  body?: object,
): Promise<Answer> {
  const note = readNote(dataDir)
  const headers = { authorization: `Bearer ${note?.keys.operator}`, 'content-type': 'application/json' }
  const request = { method, headers, body: JSON.stringify(body) }
  const response = note?.url ? await fetch(note.url + path, request).catch(() => undefined) : undefined
  const answer = (await response?.json().catch(() => undefined)) as (Answer & { detail?: string }) | undefined
  if (response?.ok && answer) return answer
  if (response?.status === 401) throw new Error('The sandbox’s own operator key is revoked. Stop the sandbox first.')
  throw new Error(answer?.detail ?? `${dataDir} is in use, but no sandbox answers there yet. Try again in a moment.`)
}

export const adminByApi = (dataDir: string): Admin => ({
  createKey: (key) => askSandbox(dataDir, 'POST', '/v1/keys', key),
  listKeys: async () => (await askSandbox<{ data: KeyJson[] }>(dataDir, 'GET', '/v1/keys')).data,
  revokeKey: (id, reason) => askSandbox(dataDir, 'POST', `/v1/keys/${encodeURIComponent(id)}/revoke`, { reason }),
  importList: (entries, reason) => askSandbox(dataDir, 'PUT', '/v1/sanctions-list', { entries, allow_smaller: reason }),
})
