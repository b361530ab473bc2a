import { Problem, problemCodes } from '../../platform/problem.ts'

const problems = problemCodes.map((code) => new Problem(code, ''))
const codesWith = (status: number): string =>
  problems.flatMap((problem) => (problem.status === status ? `\`${problem.code}\`` : [])).join(', ')
const codeRows = [...new Set(problems.map(({ status }) => status))]
  .sort()
  .map((status) => `| ${status} | ${codesWith(status)} |`)

const paragraphsByTitle = {
  Examples: [
    'The examples are shell commands. First set `KEY` to an API key, with `export KEY=…`: `causeway dev` and `causeway keys create` print one. Set `ACCOUNT_ID`, `TRANSFER_ID` and the like to the `id` of an earlier answer.',
    'Each run of an example makes a new `Idempotency-Key`, and so a new transfer or deposit. A program keeps its key, and sends the same one when it repeats a request.',
  ],
  Authentication: [
    'Send an API key as `Authorization: Bearer KEY`. Each route says which keys may call it.',
    'A `client` is your backend: accounts, quotes, transfers, batches, events and webhooks. It never sees screening matches or cases. A client key that is bound to one account can only quote, send and read for that account. `funding` books deposits and withdrawals. `approver`, `compliance` and `treasury` are for staff. An `auditor` reads everything, and an `operator` does everything but approve its own work. A key can hold several roles.',
  ],
  Money: [
    'Money is `{"amount":"1000.00","currency":"EUR"}`. The amount is a string of plain digits: a JSON number, an exponent, a sign or surplus decimals are refused, never rounded. A rate is receive units per send unit.',
  ],
  Idempotency: [
    '`Idempotency-Key` is required wherever money moves, and honoured wherever a route lists it. A key is kept for ever. Its scope is the account and the route, not the API key.',
    'The same key with an equal body gives the same resource as it now stands, with `Idempotent-Replayed: true`. With another body it gives `idempotency_key_reused`. After a timeout or a 5xx, repeat the request with the same key.',
  ],
  Lists: [
    'A list is `{"data":[…],"next_cursor":…}`. Pass `next_cursor` back as `?cursor=` until it is `null`, and ask for up to 1,000 items with `?limit=`. Ids are opaque strings with a type prefix. Times are ISO 8601 in UTC.',
  ],
  Errors: [
    'A refusal is `application/problem+json` (RFC 9457). Branch on `code`, which is stable. `detail` says what to do, and `errors` names the fields at fault. 429 and 503 come with `Retry-After`.',
    'A transfer that fails is not an error: read its `status` and `failure`.',
    ['| Status | Codes |', '| --- | --- |', ...codeRows].join('\n'),
  ],
}

/** What holds for every route, in Markdown. */
export const conventions = Object.entries(paragraphsByTitle)
  .flatMap(([title, paragraphs]) => [`## ${title}`, ...paragraphs])
  .join('\n\n')
