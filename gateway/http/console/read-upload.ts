import { Problem } from '../platform/problem.ts'

const partsMax = 100
const fieldsBytesMax = 64 * 1024
/** A part's first line is its boundary, and its second says whether it is a file. */
const filePart = /^.*\r\ncontent-disposition:.*; *filename=/i
const partHeadBytesMax = 1024

/** A multipart form is parsed without a pause and its fields are shown again, so only a file in it may be large. */
export function checkFormBounds(bytes: Buffer, contentType = ''): void {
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
