import type { Route } from '../api/route.ts'
import { deliveryRoutes } from './delivery-routes.ts'
import { endpointRoutes } from './endpoint-routes.ts'

export { startWebhookWorkers, webhookTasks } from './workers.ts'

export const webhookRoutes: Route[] = [...endpointRoutes, ...deliveryRoutes]
