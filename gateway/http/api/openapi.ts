import { OpenAPIHono, type RouteConfig, z } from '@hono/zod-openapi'
import { version } from '../../platform/version.ts'
import { admitsBoundKeys, rolesFor } from '../access.ts'
import { smallBytesMax } from '../read-body.ts'
import { problemSchema } from '../schemas/common.ts'
import type { Route } from './route.ts'

export type OpenApiDocument = ReturnType<OpenAPIHono['getOpenAPI31Document']>

export function openApiDocument(routes: Route[], url: string): OpenApiDocument {
  const app = new OpenAPIHono()
  app.openAPIRegistry.registerComponent('securitySchemes', 'key', { type: 'http', scheme: 'bearer' })
  for (const route of routes) app.openAPIRegistry.registerPath(describe(route))
  return app.getOpenAPI31Document({
    openapi: '3.1.0',
    info: { title: 'Causeway', version, license: { name: 'Apache-2.0' } },
    servers: [{ url }],
    security: [{ key: [] }],
  })
}

const keysFor = (route: Route): string =>
  rolesFor(route)
    .map((role) => (role === 'client' && !admitsBoundKeys(route) ? 'client (not bound to an account)' : role))
    .join(', ')

function describe(route: Route): RouteConfig {
  const body = route.documentedBody ?? route.body
  const key = z.string().max(255)
  const answerOf = (schema: z.ZodType): RouteConfig['responses'][string] => ({
    description: 'Success.',
    content: Object.fromEntries((route.mediaTypes ?? ['application/json']).map((type) => [type, { schema }])),
  })
  const file = z.string().openapi({ format: 'binary' })
  const bodyTypes = route.upload?.filter((type) => type !== '*/*') ?? (body && ['application/json'])
  const schemaFor = (type: string): z.ZodType => (body && type === 'application/json' ? body : file)
  const limit = bodyTypes && `The body may be ${(route.bodyBytesMax ?? smallBytesMax) / 1024} KiB.`
  return {
    method: route.method,
    path: route.path.replace(':id', '{id}'),
    operationId: route.name,
    tags: [route.tag],
    summary: route.summary,
    description: [route.description, `Keys: ${keysFor(route)}.`, limit].filter(Boolean).join(' '),
    request: {
      params: route.path.includes(':id') ? z.object({ id: z.string() }) : undefined,
      query: route.query,
      headers:
        route.idempotency && z.object({ 'Idempotency-Key': route.idempotency === 'required' ? key : key.optional() }),
      body: bodyTypes && {
        required: true,
        content: Object.fromEntries(bodyTypes.map((type) => [type, { schema: schemaFor(type) }])),
      },
    },
    responses: {
      ...Object.fromEntries(
        Object.entries(route.otherAnswers ?? {}).map(([status, schema]) => [status, answerOf(schema)]),
      ),
      [route.status ?? 200]: answerOf(route.answer),
      default: { description: 'A refusal.', content: { 'application/problem+json': { schema: problemSchema } } },
    },
  }
}
