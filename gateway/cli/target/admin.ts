import type { z } from 'zod'
import type { keyShape, newKeyBody } from '../../api/routes/keys.ts'
import type { listShape } from '../../api/routes/screenings.ts'
import type { ListEntry } from '../../compliance/matching/entry.ts'

export type KeyJson = z.output<typeof keyShape>

/** What an operator does from the command line, in the API's shapes, whichever way the gateway is reached. */
export interface Admin {
  createKey(key: z.output<typeof newKeyBody>): Promise<KeyJson & { secret: string }>
  listKeys(): Promise<KeyJson[]>
  revokeKey(id: string, reason?: string): Promise<KeyJson>
  importList(entries: ListEntry[], shrinkReason?: string): Promise<z.output<typeof listShape> & { unchanged: boolean }>
}
