import { expect, test } from 'vitest'
import { readMultipart } from './read-upload.ts'

const type = 'multipart/form-data; boundary=b'
const part = (disposition, content) => `--b\r\ncontent-disposition: form-data; ${disposition}\r\n\r\n${content}\r\n`
const file = part('name="file"; filename="März.csv"', 'a'.repeat(200_000))
const form = (...parts) => Buffer.from(`${parts.join('')}--b--\r\n`)

test('a form gives its file whole, and the fields that were filled in', async () => {
  const upload = await readMultipart(form(part('name="who"', 'Zoë'), file, part('name="empty"', '')), type)
  expect(upload).toEqual({ name: 'März.csv', content: Buffer.from('a'.repeat(200_000)), fields: { who: 'Zoë' } })
})

test.each([
  ['no file', form(part('name="who"', 'Zoë')), type, 'invalid_request'],
  ['no body', Buffer.alloc(0), type, 'invalid_request'],
  ['no boundary', form(file), 'multipart/form-data', 'invalid_request'],
  ['another media type', form(file), undefined, 'invalid_request'],
  ['its file cut off', form(file).subarray(0, 100_000), type, 'invalid_request'],
  ['a field cut off', form(part('name="who"', 'a'.repeat(99))).subarray(0, 100), type, 'invalid_request'],
  ['very many parts', form(file, part('name="a"', '').repeat(300_000)), type, 'body_too_large'],
  ['long fields', form(file, part('name="a"', 'a'.repeat(40_000)).repeat(2)), type, 'body_too_large'],
])('a form with %s is refused', async (_, body, contentType, code) => {
  await expect(readMultipart(body, contentType)).rejects.toMatchObject({ code })
})
