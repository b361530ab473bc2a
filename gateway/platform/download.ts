export interface Source {
  /** It may hold a token, so no message quotes it. */
  url: string
  /** Begins a sentence: `The feed`. */
  name: string
  bytesMax: number
}

export class DownloadFailed extends Error {}

/** The body at a URL that an operator has set, which may be any size if it is mistyped. */
export async function* download({ url, name, bytesMax }: Source, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const reply = await fetch(url, { signal }).catch(() => undefined)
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
