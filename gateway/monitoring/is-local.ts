const loopback = /^(::1|(::ffff:)?127\.\d+\.\d+\.\d+)$/
const forwarding = /^(via|forwarded|x-forwarded-.*|.*-(real|client|connecting)-ip)$/

/** A proxy on this host also connects from loopback, so a request that names one counts as remote. */
export const isLocal = (peer: string | undefined, headerNames: string[]): boolean =>
  loopback.test(peer ?? '') && !headerNames.some((name) => forwarding.test(name))
