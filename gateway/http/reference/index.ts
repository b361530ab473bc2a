import { fileURLToPath } from 'node:url'
import { serveStatic } from '@hono/node-server/serve-static'
import { Hono } from 'hono'
import { secureHeaders } from 'hono/secure-headers'
import type { OpenApiDocument } from '../api/openapi.ts'
import { withExamples } from './document.ts'

/** A link to Scalar's browser bundle, which the build copies. Users then install one file, and not its 280 packages. */
const scalarPath = fileURLToPath(new URL('assets/scalar.js', import.meta.url))

const scalarOptions = {
  // These would call Scalar's servers.
  withDefaultFonts: false,
  telemetry: false,
  agent: { disabled: true },
  mcp: { disabled: true },
  showDeveloperTools: 'never',
  // Scalar's own commands have placeholder values, which the API refuses. Only ours are shown.
  hiddenClients: true,
  hideClientButton: true,
  hideTestRequestButton: true,
}

const none = ["'none'"]

/** The page shares an origin with the console's session, so its script may make no request, even to the gateway. */
const contentSecurityPolicy = {
  defaultSrc: none,
  scriptSrc: ["'self'"],
  styleSrc: ["'unsafe-inline'"],
  imgSrc: ['data:'],
  baseUri: none,
  formAction: none,
  frameAncestors: none,
}

const page = `<!doctype html>
<html lang="en">
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <link rel="icon" href="data:,">
  <title>Causeway API</title>
  <div id="reference"></div>
  <noscript>The reference needs JavaScript. The same routes are in <a href="/openapi.json">OpenAPI</a>.</noscript>
  <script src="/docs/scalar.js"></script>
  <script src="/docs/start.js"></script>
</html>`

/** The API reference, drawn by Scalar. It loads two scripts from the gateway, and nothing from elsewhere. */
export function referenceApp(describe: () => OpenApiDocument): Hono {
  let start: string | undefined
  return new Hono()
    .use(secureHeaders({ contentSecurityPolicy, strictTransportSecurity: false }))
    .get('/', (context) => context.html(page))
    .get('/scalar.js', serveStatic({ path: scalarPath }))
    .get('/start.js', (context) => {
      start ??= `Scalar.createApiReference('#reference', ${JSON.stringify({ ...scalarOptions, content: withExamples(describe()) })})`
      return context.body(start, 200, { 'content-type': 'text/javascript; charset=utf-8' })
    })
}
