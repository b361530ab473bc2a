import type { Route } from '../api/route.ts'

export const exportRoutes: Route[] = []
