import { Hono } from 'hono'
import type { OpenApiDocument } from '../api/openapi.ts'

export const referenceApp = (_describe: () => OpenApiDocument): Hono => new Hono()
