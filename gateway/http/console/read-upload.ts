import { holderOf } from '../../operations/callers.ts'
import { fieldProblem, Problem } from '../../platform/problem.ts'
import { bodyBytesMaxDefault, withBody } from '../read-body.ts'
import type { Visit } from './visit.ts'

interface Upload {
  name: string
  content: Buffer
  /** The form's other fields, but for those that were left empty. */
  fields: Record<string, string>
}

const partsMax = 100
const fieldsBytesMax = 64 * 1024
/** A part's first line is its boundary, and its second says whether it is a file. */
const filePart = /^.*\r\ncontent-disposition:.*; *filename=/i
const partHeadBytesMax = 1024

/** Runs `use` on a form with one file, in its caller's turn. */
export function withUpload<Value>(
  visit: Visit,
  fileBytesMax: number,
  use: (upload: Upload) => Promise<Value>,
): Promise<Value> {
  const contentType = visit.req.header('content-type') ?? ''
  const limits = {
    holder: holderOf(visit.var.caller),
    bytesMax: fileBytesMax + bodyBytesMaxDefault,
    isFile: true,
    vet: (bytes: Buffer): void => checkFormBounds(bytes, contentType),
  }
  return withBody(visit, limits, async (bytes) => use(await parse(bytes, contentType)))
}

async function parse(bytes: Buffer, contentType: string): Promise<Upload> {
  const headers = { 'content-type': contentType }
  const parts = await new Response(bytes, { headers }).formData().catch(() => new FormData())
  const file = parts.get('file')
  if (!(file instanceof File)) throw fieldProblem('invalid_request', 'file', 'Choose a file.')
  const filled = [...parts].filter((part): part is [string, string] => typeof part[1] === 'string' && part[1] !== '')
  return { name: file.name, content: Buffer.from(await file.arrayBuffer()), fields: Object.fromEntries(filled) }
}

/** A multipart form is parsed without a pause and its fields are shown again, so only a file in it may be large. */
function checkFormBounds(bytes: Buffer, contentType: string): void {
  const [, boundary] = /^multipart\/.*?;\s*boundary="?([^";\s]{1,70})/i.exec(contentType) ?? []
  if (!boundary) return
  let [parts, fieldsBytes] = [0, 0]
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = bytes.indexOf(`--${boundary}`, start + 1)
    if (end < 0) end = bytes.length
    if (!filePart.test(bytes.toString('latin1', start, start + partHeadBytesMax))) fieldsBytes += end - start
    if (parts++ > partsMax || fieldsBytes > fieldsBytesMax) {
      const limit = `${partsMax} fields, of ${fieldsBytesMax / 1024} KiB in all`
      throw new Problem('body_too_large', `Besides its file, a form may have ${limit}. Send less.`)
    }
  }
}
