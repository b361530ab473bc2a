import { lookup } from 'node:dns'
import { isIP, type LookupFunction } from 'node:net'
import ipaddr from 'ipaddr.js'
import { buildConnector } from 'undici'

export class PrivateAddress extends Error {}

const globalIpv6 = ipaddr.parseCIDR('2000::/3')

/** ipaddr.js also calls IPv6's unassigned ranges unicast, and some of those embed an IPv4 address. */
export function isPublicAddress(text: string): boolean {
  if (!ipaddr.isValid(text)) return false
  const address = ipaddr.parse(text)
  return address.range() === 'unicast' && (address.kind() === 'ipv4' || address.match(globalIpv6))
}

const lookUpPublic: LookupFunction = (hostname, options, callback) =>
  lookup(hostname, options, (error, found, family) => {
    if (error) return callback(error, found, family)
    const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address)
    callback(addresses.every(isPublicAddress) ? null : new PrivateAddress(), found, family)
  })

/** Connects only to public addresses. A name is checked in the lookup that the socket uses, so it cannot change after. */
export function publicOnlyConnector(options: { timeout: number }): buildConnector.connector {
  const connect = buildConnector({ ...options, lookup: lookUpPublic })
  // Node does no lookup for a host that is already an address.
  return (target, callback) =>
    isIP(target.hostname) && !isPublicAddress(target.hostname)
      ? queueMicrotask(() => callback(new PrivateAddress(), null))
      : connect(target, callback)
}
