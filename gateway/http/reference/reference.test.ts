import { Validator } from '@seriousme/openapi-schema-validator'
import { Hono } from 'hono'
import { expect, test } from 'vitest'
import { apiRoutes } from '../../app/http.ts'
import { openApiDocument } from '../api/openapi.ts'
import { sandboxRoutes } from '../api/sandbox.ts'
import { withExamples } from './document.ts'
import { exampleBodies, exampleFiles } from './examples.ts'
import { referenceApp } from './index.ts'

const routes = [...apiRoutes({}), ...sandboxRoutes({})]
const document = JSON.parse(JSON.stringify(openApiDocument(routes, 'http://127.0.0.1:4000')))
const app = new Hono().route(
  '/docs',
  referenceApp(() => document),
)
const operationOf = ({ method, path }) => document.paths[path.replace(':id', '{id}')]?.[method]
const bodyOf = (route) => operationOf(route).requestBody.content['application/json'].schema

test('the document is valid OpenAPI 3.1, and lists every route under a name of its own', async () => {
  const validator = new Validator()
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true })
  expect(validator.version).toBe('3.1')
  expect(routes.map((route) => operationOf(route)?.operationId)).toEqual([...new Set(routes.map(({ name }) => name))])
})

test('request bodies show what is sent, not what it is read into', () => {
  for (const route of routes.filter(({ body }) => body)) {
    const schema = bodyOf(route)
    expect(schema.$ref ?? schema.properties, route.name).toBeDefined()
  }
  const { quote } = bodyOf({ method: 'post', path: '/v1/transfers' }).properties
  expect(quote.properties.send.properties).toMatchObject({ amount: { type: 'string' }, currency: { type: 'string' } })
})

test('every route accepts the body of its curl example', () => {
  for (const route of routes.filter(({ body, name }) => body && !exampleFiles[name])) {
    const example = JSON.stringify(exampleBodies[route.name] ?? {}).replace('$ACCOUNT_ID', `acct_${'0'.repeat(32)}`)
    expect((route.documentedBody ?? route.body).safeParse(JSON.parse(example)).error, route.name).toBeUndefined()
  }
})

test('every route has a command, and the served document is left as it was', () => {
  const before = structuredClone(document)
  const { paths } = withExamples(document)
  const commands = Object.values(paths)
    .flatMap(Object.values)
    .map((operation) => operation['x-codeSamples'][0].source)
  expect(commands.filter((command) => command.startsWith('curl '))).toHaveLength(routes.length)
  expect(commands.join()).toContain('http://127.0.0.1:4000/v1/batches/$BATCH_ID/cancel')
  expect(document).toEqual(before)
})

test('the page may run its own scripts, and load nothing else', async () => {
  const { headers } = await app.request('/docs')
  expect(headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'/,
  )
})
