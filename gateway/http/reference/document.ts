import type { OpenApiDocument } from '../api/openapi.ts'

/** As much of JSON Schema as our shapes use. */
export interface Schema {
  $ref?: string
  type?: string | string[]
  description?: string
  format?: string
  enum?: unknown[]
  default?: unknown
  properties?: Record<string, Schema>
  required?: string[]
  items?: Schema
  allOf?: Schema[]
  anyOf?: Schema[]
  maxLength?: number
  maxItems?: number
  minimum?: number
  maximum?: number
}

type Content = { content: Record<string, { schema: Schema }> }

export interface Operation {
  method: string
  path: string
  operationId: string
  tags: string[]
  summary: string
  description: string
  parameters?: { name: string; in: 'path' | 'query' | 'header'; required?: boolean; schema: Schema }[]
  requestBody?: Content
  responses: Record<string, Content>
}

export function operationsByTag({ paths = {} }: OpenApiDocument): [tag: string, Operation[]][] {
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, rest]): Operation => ({ ...rest, path, method: method.toUpperCase() })),
  )
  const tags = new Set(operations.flatMap((operation) => operation.tags))
  return [...tags].map((tag) => [tag, operations.filter((operation) => operation.tags.includes(tag))])
}

export const namedSchemas = ({ components }: OpenApiDocument): [name: string, Schema][] =>
  Object.entries((components?.schemas ?? {}) as Record<string, Schema>).toSorted(([a], [b]) => a.localeCompare(b))

/** A named shape with a description of its own comes as `allOf` the two. */
export const merged = (schema: Schema): Schema =>
  Object.assign({}, ...(schema.allOf ?? []), schema, { allOf: undefined })

/** The query, or the headers, as the fields of one object. */
export function parametersIn(place: 'query' | 'header', { parameters = [] }: Operation): Schema | undefined {
  const found = parameters.filter((parameter) => parameter.in === place)
  if (found.length === 0) return undefined
  return {
    properties: Object.fromEntries(found.map(({ name, schema }) => [name, schema])),
    required: found.filter(({ required }) => required).map(({ name }) => name),
  }
}
