import { hash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import type { Context } from 'hono'
import { getMimeType } from 'hono/utils/mime'

const read = (...names: string[]): string =>
  names.map((name) => readFileSync(new URL(`assets/${name}`, import.meta.url), 'utf8')).join('\n')

const assets = new Map([
  [
    'console.css',
    read('theme.css', 'layout.css', 'data.css', 'forms.css', 'pictures.css', 'phone-tables.css', 'payroll.css'),
  ],
  ['live.js', read('live.js')],
  ['icon.svg', read('icon.svg')],
])

const version = hash('sha256', [...assets.values()].join()).slice(0, 10)

/** The address changes with the content, so a browser may keep it for ever. */
export const assetPath = (name: string): string => `/console/assets/${name}?v=${version}`

export function serveAsset(context: Context): Response | Promise<Response> {
  const name = context.req.param('name') ?? ''
  const content = assets.get(name)
  if (!content) return context.notFound()
  return context.body(content, 200, {
    'content-type': getMimeType(name) ?? 'text/plain',
    'cache-control': 'public, max-age=31536000, immutable',
  })
}
