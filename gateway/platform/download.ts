import { fetch, Headers } from 'undici'
import { version } from './version.ts'

interface Source {
  /** It may hold a token, so no message quotes it. */
  url: string
  /** Begins a sentence: `The feed`. */
  name: string
  bytesMax: number
  headers?: Record<string, string>
}

/** Some publishers answer 403 to a client that does not name itself as browsers do. */
const userAgent = `Mozilla/5.0 (compatible; Causeway/${version})`

export class DownloadFailed extends Error {}

/** The body at a URL that an operator has set, which may be any size if it is mistyped. */
export async function* download(source: Source, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const { url, name, bytesMax } = source
  const headers = new Headers(source.headers)
  if (!headers.has('user-agent')) headers.set('user-agent', userAgent)
  const reply = await fetch(url, { signal, headers }).catch(() => undefined)
  if (!reply?.ok || !reply.body) {
    await reply?.body?.cancel()
    throw new DownloadFailed(reply ? `${name} answered with status ${reply.status}.` : `${name} could not be reached.`)
  }
  let size = 0
  for await (const chunk of reply.body) {
    size += chunk.length
    if (size > bytesMax) throw new DownloadFailed(`The download is over ${bytesMax / 2 ** 20} MiB.`)
    yield chunk
  }
}
