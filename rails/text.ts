import { isUtf8 } from 'node:buffer'
import { decodeBuffer } from 'encoding-sniffer'

/** A file's text. What is not UTF-8 is read as its byte-order mark or XML declaration says, or as Windows-1252. */
export const decodeText = (bytes: Uint8Array): string =>
  decodeBuffer(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), {
    userEncoding: isUtf8(bytes) ? 'utf-8' : undefined,
  })

// What UTF-8, Cyrillic, Greek, Arabic and Central European letters turn into when they are read as Windows-1252.
const garbled = /[\x80-\x9f]|[ÂÃÄÅÐÑ][¡-¿€‚ƒ„…†‡ˆ‰‹•˜™›]|á[¸-»]\P{ASCII}|[À-ÿ]{4}|\p{L}[£¥¯±³¶¹¼¾¿º]\p{Ll}|[£¥¯]\p{Ll}/u

/** Whether a name has characters that suggest that it was decoded in the wrong encoding. */
export const looksGarbled = (name: string): boolean => garbled.test(name)
