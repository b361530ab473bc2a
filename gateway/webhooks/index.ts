import type { Route } from '../api/route.ts'
import type { Gateway } from '../gateway.ts'
import type { Task } from '../workers.ts'

export const webhookRoutes: Route[] = []
export const webhookTasks = (_gateway: Gateway): Task[] => []
export async function startWebhookWorkers(_gateway: Gateway): Promise<void> {}
