import type { FC } from 'hono/jsx'
import { type Operation, parametersIn, type Schema } from './document.ts'
import { curlFor } from './examples.ts'
import { Fields, Prose, TypeOf } from './fields.tsx'

export const Signature: FC<{ operation: Operation }> = ({ operation: { method, path } }) => (
  <span class="signature">
    <b class={method.toLowerCase()}>{method}</b> {path}
  </span>
)

const Input: FC<{ title: string; schema: Schema | undefined }> = ({ title, schema }) =>
  schema ? (
    <>
      <h4>
        {title} {schema.$ref && <TypeOf schema={schema} />}
      </h4>
      {schema.description && (
        <p>
          <Prose text={schema.description} />
        </p>
      )}
      <Fields schema={schema} isInput />
    </>
  ) : null

const Answer: FC<{ status: string; content: Operation['responses'][string]['content'] }> = ({ status, content }) => {
  const schema = content['application/json']?.schema
  return (
    <>
      <h4>
        Answer {status}{' '}
        <span class="type">{schema ? <TypeOf schema={schema} /> : Object.keys(content).join(' or ')}</span>
      </h4>
      {schema && <Fields schema={schema} />}
    </>
  )
}

export const OperationSection: FC<{ operation: Operation; origin: string }> = ({ operation, origin }) => (
  <article id={operation.operationId}>
    <h3>
      <a href={`#${operation.operationId}`}>{operation.summary}</a>
    </h3>
    <Signature operation={operation} />
    <p>
      <Prose text={operation.description} />
    </p>
    <div class="columns">
      <pre>{curlFor(operation, origin)}</pre>
      <div>
        <Input title="Headers" schema={parametersIn('header', operation)} />
        <Input title="Query" schema={parametersIn('query', operation)} />
        <Input title="Body" schema={operation.requestBody?.content['application/json']?.schema} />
        {Object.entries(operation.responses).map(
          ([status, { content }]) => status !== 'default' && <Answer status={status} content={content} />,
        )}
      </div>
    </div>
  </article>
)
