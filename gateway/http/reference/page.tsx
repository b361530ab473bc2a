import type { FC } from 'hono/jsx'
import type { OpenApiDocument } from '../api/openapi.ts'
import { Conventions } from './conventions.tsx'
import { namedSchemas, type Operation, operationsByTag } from './document.ts'
import { Fields } from './fields.tsx'
import { OperationSection, Signature } from './operation.tsx'

const Contents: FC<{ groups: [string, Operation[]][] }> = ({ groups }) => (
  <nav aria-label="Contents">
    <a href="#Conventions">Conventions</a>
    {groups.map(([tag, operations]) => (
      <>
        <a href={`#${tag}`}>{tag}</a>
        <ul>
          {operations.map((operation) => (
            <li>
              <a href={`#${operation.operationId}`}>
                <Signature operation={operation} />
              </a>
            </li>
          ))}
        </ul>
      </>
    ))}
    <a href="#Objects">Objects</a>
  </nav>
)

const Objects: FC<{ document: OpenApiDocument }> = ({ document }) => (
  <section id="Objects">
    <h2>Objects</h2>
    {namedSchemas(document).map(([name, schema]) => (
      <article id={`object-${name}`} class="object">
        <h3>{name}</h3>
        <Fields schema={schema} />
      </article>
    ))}
  </section>
)

const Page: FC<{ document: OpenApiDocument }> = ({ document }) => {
  const groups = operationsByTag(document)
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>Causeway API</title>
        <link rel="stylesheet" href="/docs/reference.css" />
      </head>
      <body>
        <header>
          <h1>Causeway API</h1>
          <p>
            Version {document.info.version} · <a href="/openapi.json">OpenAPI 3.1</a>
          </p>
        </header>
        <Contents groups={groups} />
        <main>
          <Conventions />
          {groups.map(([tag, operations]) => (
            <section id={tag}>
              <h2>{tag}</h2>
              {operations.map((operation) => (
                <OperationSection operation={operation} origin={document.servers?.[0]?.url ?? ''} />
              ))}
            </section>
          ))}
          <Objects document={document} />
        </main>
      </body>
    </html>
  )
}

export const renderPage = (document: OpenApiDocument): string => `<!doctype html>${<Page document={document} />}`
