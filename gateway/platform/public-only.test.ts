import { expect, test } from 'vitest'
import { isPublicAddress } from './public-only.ts'

test('only an address on the open internet is public', () => {
  const open = ['93.184.216.34', '2606:2800:220:1::1']
  const closed = [
    ...['0.0.0.0', '10.0.0.1', '100.64.0.1', '127.0.0.1', '169.254.0.1', '172.16.0.1', '192.168.0.1', '224.0.0.1'],
    ...['::', '::1', 'fc00::1', 'fe80::1', 'fe80::1%eth0', 'fec0::1', 'not an address'],
    ...['::ffff:10.0.0.1', '::ffff:a00:1', '::10.0.0.1', '::a00:1', '64:ff9b::a00:1', '2002:a00:1::'],
  ]
  expect([...open, ...closed].filter(isPublicAddress)).toEqual(open)
})
