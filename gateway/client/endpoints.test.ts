import { expect, test } from 'vitest'
import { routeGroups } from '../http/api/routes.ts'
import { sandboxRoutes } from '../http/api/sandbox.ts'

function lineOf(route) {
  const body = route.documentedBody ?? route.body
  const traits = {
    body,
    file: route.upload && !body,
    query: route.query,
    list: route.method === 'get' && route.answer.shape?.next_cursor,
    download: route.mediaTypes,
    idempotent: route.idempotency,
    unrepeatable: route.unrepeatable,
  }
  const words = [route.method.toUpperCase(), route.path, ...Object.keys(traits).filter((name) => traits[name])]
  return `  ${route.name}: [${words.map((word) => `'${word}'`).join(', ')}],`
}

test('endpoints.ts is what the routes give, which `npm run build:client` writes', async () => {
  const lines = [
    "// Written from the API's routes by `npm run build:client`, so that the client need not load them. Do not edit.",
    'export const endpoints = {',
    ...[...routeGroups, sandboxRoutes].flatMap((routesOf) => routesOf({})).map(lineOf),
    '} as const\n',
  ]
  await expect(lines.join('\n')).toMatchFileSnapshot('endpoints.ts')
})
