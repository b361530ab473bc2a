import { expect, test } from 'vitest'
import { isLocal } from './monitoring.ts'

test('only a loopback peer that names no proxy is local', () => {
  for (const peer of ['127.0.0.1', '::1', '::ffff:127.0.0.1']) expect(isLocal(peer, ['host', 'accept'])).toBe(true)
  for (const peer of ['192.0.2.127', '::ffff:192.0.2.1', '2001:db8::1', undefined])
    expect(isLocal(peer, [])).toBe(false)
  for (const header of ['forwarded', 'x-forwarded-for', 'x-forwarded-proto', 'x-real-ip', 'cf-connecting-ip', 'via']) {
    expect(isLocal('127.0.0.1', [header])).toBe(false)
  }
})
