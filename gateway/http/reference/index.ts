import { readFile } from 'node:fs/promises'
import { Hono } from 'hono'
import { secureHeaders } from 'hono/secure-headers'
import type { OpenApiDocument } from '../api/openapi.ts'
import { renderPage } from './page.tsx'

const none = ["'none'"]
const contentSecurityPolicy = {
  defaultSrc: none,
  styleSrc: ["'self'"],
  baseUri: none,
  formAction: none,
  frameAncestors: none,
}

/** The API reference: one page and one stylesheet, with no script and nothing from elsewhere. */
export function referenceApp(describe: () => OpenApiDocument): Hono {
  let page: string | undefined
  return new Hono()
    .use(secureHeaders({ contentSecurityPolicy, strictTransportSecurity: false }))
    .get('/', (context) => {
      page ??= renderPage(describe())
      return context.html(page)
    })
    .get('/reference.css', async (context) => {
      const styles = await readFile(new URL('assets/reference.css', import.meta.url), 'utf8')
      return context.body(styles, 200, { 'content-type': 'text/css; charset=utf-8' })
    })
}
