import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { Busboy } from '@fastify/busboy'
import { fieldProblem, Problem } from '../../platform/problem.ts'
import { smallBytesMax } from '../read-body.ts'
import type { ConsoleContext } from './context.ts'

interface Upload {
  name: string
  content: Buffer
  /** The form's other fields, but for those that were left empty. */
  fields: Record<string, string>
}

/** A refused form is shown again with its fields, so only its file may be large. */
const limits = { parts: 100, files: 1, fieldSize: smallBytesMax, headerSize: 4 * 1024 }

const noFile = (): Problem => fieldProblem('invalid_request', 'file', 'Choose a file.')

const tooLarge = (): Problem =>
  new Problem(
    'body_too_large',
    `Besides its file, a form may have ${limits.parts} fields, of ${smallBytesMax / 1024} KiB in all. Send less.`,
  )

/** Busboy parses all that it is given without a pause, so it can stop at a limit only between slices. */
function* slicesOf(body: Buffer): Generator<Buffer> {
  for (let start = 0; start < body.length; start += smallBytesMax) yield body.subarray(start, start + smallBytesMax)
}

/** Reads a multipart form whose one file is the field `file`. */
export async function readMultipart(body: Buffer, contentType = ''): Promise<Upload> {
  const fields: [string, string][] = []
  const chunks: Buffer[] = []
  let fileName: string | undefined
  let fieldsLength = 0
  try {
    const parser = Busboy({ headers: { 'content-type': contentType }, limits })
    parser.on('partsLimit', () => parser.destroy(tooLarge()))
    parser.on('field', (name, value) => {
      fieldsLength += `${name}${value}`.length
      if (fieldsLength > smallBytesMax) parser.destroy(tooLarge())
      else if (value) fields.push([name, value])
    })
    parser.on('file', (field, file, name) => {
      if (field === 'file') fileName = name
      file.on('data', (chunk) => chunks.push(chunk)).on('error', (error) => parser.destroy(error))
    })
    await pipeline(Readable.from(slicesOf(body)), parser)
  } catch (error) {
    throw error instanceof Problem ? error : noFile()
  }
  if (fileName === undefined) throw noFile()
  return { name: fileName, content: Buffer.concat(chunks), fields: Object.fromEntries(fields) }
}

export const readUploadForm = async (context: ConsoleContext): Promise<Upload> =>
  readMultipart(await context.var.body, context.req.header('content-type'))
