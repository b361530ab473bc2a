import type { Route } from '../api/route.ts'
import type { Gateway } from '../gateway.ts'
import type { Task } from '../workers.ts'

export interface Break {
  kind: string
  transfer_id: string | null
  detail: string
}
export interface Reconciliation {
  ok: boolean
  breaks: Break[]
}
export const reconciliationRoutes: Route[] = []
export const reconciliationTasks = (_gateway: Gateway): Task[] => []
