import type { FC } from 'hono/jsx'
import { merged, type Schema } from './document.ts'

/** Text in which `backticks` mark code. */
export const Prose: FC<{ text: string }> = ({ text }) => (
  <>{text.split('`').map((part, index) => (index % 2 ? <code>{part}</code> : part))}</>
)

export const TypeOf: FC<{ schema: Schema }> = ({ schema }) => {
  const { $ref, anyOf, type = 'any', items, format } = merged(schema)
  const name = $ref?.split('/').at(-1)
  if (name) return <a href={`#object-${name}`}>{name}</a>
  const choices =
    anyOf?.map((choice) => <TypeOf schema={choice} />) ??
    [type].flat().map((each) => {
      if (each === 'array' && items)
        return (
          <>
            array of <TypeOf schema={items} />
          </>
        )
      return each === 'string' && format ? format : each
    })
  return <>{choices.map((choice, index) => [index > 0 && ' or ', choice])}</>
}

const count = (value: number): string => value.toLocaleString('en')

function boundsOf({ maxLength, maxItems, minimum, maximum, default: fallback }: Schema): string {
  const bounds = [
    maxLength && `up to ${count(maxLength)} characters`,
    maxItems && `up to ${count(maxItems)} items`,
    maximum && `${count(minimum ?? 0)} to ${count(maximum)}`,
    fallback !== undefined && `${fallback} by default`,
  ]
  return bounds.map((bound) => (bound ? `, ${bound}` : '')).join('')
}

const Field: FC<{ name: string; schema: Schema; mark: string | undefined; isInput: boolean }> = (props) => {
  const { name, schema, mark, isInput } = props
  const values = (schema.items ?? schema).enum?.filter((value) => value !== null)
  return (
    <li>
      <code class="name">{name}</code> {mark && <span class={mark}>{mark}</span>}{' '}
      <span class="type">
        <TypeOf schema={schema} />
        {boundsOf(schema)}
      </span>{' '}
      {schema.description && (
        <p>
          <Prose text={schema.description} />
        </p>
      )}
      {values && (
        <p class="values">
          {values.map((value) => (
            <code>{String(value)}</code>
          ))}
        </p>
      )}
      <Fields schema={schema.items ?? schema} isInput={isInput} />
    </li>
  )
}

/** Marks the exception: in a request what is required, and in an answer what may be absent. */
export const Fields: FC<{ schema: Schema; isInput?: boolean }> = ({ schema, isInput = false }) => {
  const { properties, required = [] } = merged(schema)
  const marks = isInput ? { present: 'required' } : { absent: 'optional' }
  if (!properties) return null
  return (
    <ul class="fields">
      {Object.entries(properties).map(([name, field]) => (
        <Field
          name={name}
          schema={merged(field)}
          mark={required.includes(name) ? marks.present : marks.absent}
          isInput={isInput}
        />
      ))}
    </ul>
  )
}
