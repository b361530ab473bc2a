import { createCipheriv, createDecipheriv, createHmac } from 'node:crypto'
import { fieldProblem } from '../platform/problem.ts'

const prefix = 'cur_'
const [nonceBytes, tagBytes] = [12, 16]
/** A cursor is padded before it is sealed, so that its length does not give away its number of digits. */
const paddedTo = 48

/**
 * A cursor is a position among all the gateway's rows, so a key that is bound to one account gets it sealed. The same
 * position gives the same text, but another for each account.
 */
export function sealCursor(key: Buffer, accountId: string, cursor: string): string {
  const nonce = createHmac('sha256', key).update(`${accountId} ${cursor}`).digest().subarray(0, nonceBytes)
  const cipher = createCipheriv('aes-128-gcm', key, nonce).setAAD(Buffer.from(accountId))
  const sealed = [nonce, cipher.update(cursor.padEnd(paddedTo)), cipher.final(), cipher.getAuthTag()]
  return prefix + Buffer.concat(sealed).toString('base64url')
}

/** A plain cursor is refused, because a key that could try positions would learn what the seal hides. */
export function openCursor(key: Buffer, accountId: string, given: string): string {
  if (!given.startsWith(prefix)) {
    const message = `A key that is bound to an account takes only a next_cursor that begins with ${prefix}. Read again without one.`
    throw fieldProblem('invalid_request', 'cursor', message)
  }
  const bytes = Buffer.from(given.slice(prefix.length), 'base64url')
  try {
    const decipher = createDecipheriv('aes-128-gcm', key, bytes.subarray(0, nonceBytes), { authTagLength: tagBytes })
    decipher.setAAD(Buffer.from(accountId)).setAuthTag(bytes.subarray(-tagBytes))
    return `${decipher.update(bytes.subarray(nonceBytes, -tagBytes))}${decipher.final()}`.trimEnd()
  } catch {
    throw fieldProblem('invalid_request', 'cursor', 'Give a next_cursor from an earlier page, unchanged.')
  }
}
