import type { OpenApiDocument } from '../api/openapi.ts'
import { conventions } from './conventions.ts'
import { curlFor, type Operation } from './examples.ts'

/** The OpenAPI document as the reference shows it: the conventions come first, and each route has a command to paste. */
export function withExamples(document: OpenApiDocument): OpenApiDocument {
  const shown = structuredClone(document)
  shown.info.description = conventions
  const origin = shown.servers?.[0]?.url ?? ''
  for (const [path, methods] of Object.entries(shown.paths ?? {})) {
    for (const [method, operation] of Object.entries(methods as Record<string, Operation>)) {
      const source = curlFor(method.toUpperCase(), origin, path, operation)
      Object.assign(operation, { 'x-codeSamples': [{ lang: 'bash', label: 'curl', source }] })
    }
  }
  return shown
}
