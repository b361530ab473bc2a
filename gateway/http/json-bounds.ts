import { fieldProblem, Problem } from '../platform/problem.ts'

export const depthMax = 32
export const fieldsMax = 1_000
/** As much of a field's name as an error repeats. */
export const nameShownMax = 100

const [quote, backslash, comma, colon, openArray, closeArray, openObject, closeObject] = Buffer.from('"\\,:[]{}')

interface Open {
  isObject: boolean
  commas: number
  /** Where the name of the field being read starts and ends. */
  nameStart: number
  nameEnd: number
}

/**
 * Refuses JSON that would cost far more to parse and validate than its size suggests, in one pass that builds nothing.
 * Whether it is JSON at all is left to the parser.
 */
export function checkJsonBounds(bytes: Buffer, valuesMax: number): void {
  const open: Open[] = []
  let inner: Open | undefined
  let [values, textStart, textEnd] = [1, 0, 0]

  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at]
    if (byte === quote) {
      textStart = ++at
      while (at < bytes.length && bytes[at] !== quote) at += bytes[at] === backslash ? 2 : 1
      textEnd = at
    } else if (byte === colon && inner) {
      inner.nameStart = textStart
      inner.nameEnd = textEnd
    } else if (byte === closeArray || byte === closeObject) {
      open.pop()
      inner = open.at(-1)
    } else if (byte === openArray || byte === openObject) {
      if (open.length === depthMax) throw refusal(bytes, open.slice(0, 3), `Nest at most ${depthMax} levels deep.`)
      inner = { isObject: byte === openObject, commas: 0, nameStart: 0, nameEnd: 0 }
      open.push(inner)
      values++
    } else if (byte === comma && inner) {
      if (++inner.commas === fieldsMax && inner.isObject)
        throw refusal(bytes, open.slice(0, -1), `It has over ${fieldsMax} fields. Give fewer.`)
      values++
    }
    if (values > valuesMax) {
      throw new Problem('body_too_large', `The body is over this route’s limit of ${valuesMax} JSON values. Send less.`)
    }
  }
}

function refusal(bytes: Buffer, path: Open[], message: string): Problem {
  const names = path.map(({ isObject, commas, nameStart, nameEnd }) =>
    isObject ? bytes.toString('utf8', nameStart, Math.min(nameEnd, nameStart + nameShownMax)) : commas,
  )
  return fieldProblem('invalid_request', names.join('.'), message)
}
