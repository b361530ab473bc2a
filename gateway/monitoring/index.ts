import { Hono } from 'hono'
import type { Gateway } from '../gateway.ts'

export const monitoringApp = (_gateway: Gateway): Hono => new Hono()
