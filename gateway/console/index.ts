import { Hono } from 'hono'
import type { Gateway } from '../gateway.ts'

export type ConsoleOptions = object
export const consoleApp = (_gateway: Gateway, _options?: ConsoleOptions): Hono => new Hono()
