/** Reads a `Retry-After` header, which holds seconds or a date. Anything else, or a past date, asks for no wait. */
export function retryAfterMsOf(header: string | string[] | null | undefined): number {
  const text = String(header ?? 0)
  const waitMs = /^[\d.]+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now()
  return Math.max(waitMs, 0) || 0
}
