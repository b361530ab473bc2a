/** Reads a `Retry-After` header, which holds seconds or a date. Anything else asks for no wait. */
export function retryAfterMsOf(header: string | null | undefined): number {
  if (!header) return 0
  return /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now() || 0
}
