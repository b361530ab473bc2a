/** Plain HTTP to the console, with one cookie. Paths are below `/console`. */
export function visitorAt(url, cookie = '') {
  async function request(path, { headers = {}, ...options } = {}) {
    const response = await fetch(`${url}/console${path}`, {
      redirect: 'manual',
      headers: { cookie, ...headers },
      ...options,
    })
    const html = await response.text()
    return {
      status: response.status,
      headers: response.headers,
      location: response.headers.get('location'),
      html,
      /** What a reader sees, on one line, with HTML's escapes left in. */
      get text() {
        return html.replace(/<[^>]+>/g, ' ').replace(/\s+/g, ' ')
      },
    }
  }
  return {
    cookie,
    get: request,
    follow: (path) => request(path, { redirect: 'follow' }),
    post: (path, form = {}, headers = { origin: url }) =>
      request(path, { method: 'POST', body: new URLSearchParams(form), headers }),
    /** Posts a form that has a file. */
    upload(path, content, form = {}) {
      const body = new FormData()
      for (const [name, value] of Object.entries(form)) body.set(name, value)
      body.set('file', new Blob([content]), 'upload')
      return request(path, { method: 'POST', body, headers: { origin: url } })
    },
    /** Posts a form, and gives the page that it leads to. */
    submit: (path, form) =>
      request(path, { method: 'POST', body: new URLSearchParams(form), headers: { origin: url }, redirect: 'follow' }),
  }
}

export async function signIn(url, key) {
  const { status, headers } = await visitorAt(url).post('/sign-in', { key })
  if (status !== 303) throw new Error(`Signing in answered ${status}.`)
  return visitorAt(url, headers.get('set-cookie').split(';')[0])
}

/** What a browser would send of a page's hidden fields. */
export const hiddenFields = ({ html }) =>
  Object.fromEntries([...html.matchAll(/type="hidden" name="([^"]+)" value="([^"]*)"/g)].map((match) => match.slice(1)))
