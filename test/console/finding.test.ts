import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { shortened } from '../../gateway/http/console/ui/html.ts'
import { order } from '../support/api.ts'
import { engines } from '../support/database.ts'
import { startTestSandbox } from '../support/sandbox.ts'
import { signIn } from './visitor.ts'

describe.each(engines)('on %s', (engine) => {
  let sandbox, operator, account, transfer

  beforeAll(async () => {
    sandbox = await startTestSandbox({ engine })
    operator = await signIn(sandbox.url, sandbox.keys.operator)
    account = await sandbox.fundedAccount('10000.00', { name: 'Søren Łukasz' })
    transfer = await sandbox.send(account, { name: 'Zoë Müller O’Brien', reference: 'Block 7 (east)' })
  }, 240_000)
  afterAll(() => sandbox?.stop())

  const search = (text) => operator.get(`/search?${new URLSearchParams({ q: text })}`)

  test('a name is found without its accents and in any order, and a receipt with spaces', async () => {
    const receipt = transfer.payout.receipt.replace(/.{4}/g, '$& ')
    for (const text of ['Muller', 'MÜLLER', 'Mu\u0308ller', "O'Brien", 'OBrien', 'Müller, Zoe', '7 (east', receipt])
      expect((await search(text)).html, text).toContain(`/transfers/${transfer.id}`)
    expect((await search('lukasz soren')).html).toContain(`/accounts/${account}`)
    for (const text of ['Zoe Miller', 'M.ller', '9999', 'Block 9999', 'f'.repeat(32), '[(', 'a'.repeat(300)])
      expect((await search(text)).text, text).toContain('Nothing matches')
  })

  test('a letter is found by the two that stand for it, and the other way round', async () => {
    const names = ['Jürgen Weiß', 'Juergen Weiss', 'Ju\u0308rgen WEISS', 'Jurgen Weis']
    const ids = await Promise.all(names.map((name) => sandbox.fundedAccount('1.00', { name })))
    async function found(text) {
      const { html } = await search(text)
      return ids.map((id) => html.includes(`/accounts/${id}`))
    }
    for (const text of ['Juergen', 'JUERGEN weiß', 'Weiss'])
      expect(await found(text), text).toEqual([true, true, true, false])
    expect(await found('Jürgen')).toEqual([true, true, true, true])
  })

  test('text that matches several kinds of thing offers them all', async () => {
    const { html } = await search('Block 7')
    expect(html).toContain(`/transfers/${transfer.id}`)
    expect(html).toContain('/console/block/7')
  })

  test('a shortened id, a journal’s id and a link with a fragment lead to their pages', async () => {
    const hash = transfer.settlement.tx_hash
    const [journal] = (await sandbox.get(`/v1/transfers/${transfer.id}/journals`)).data
    const raw = 'name,phone,amount (KES)\nAmina Otieno,0712345670,500\n'
    const draft = await sandbox.post(`/v1/batch-drafts?account_id=${account}&rail=mpesa`, undefined, { raw })
    const { deposit_reference: reference } = await sandbox.get(`/v1/accounts/${account}`)
    for (const [text, path] of [
      [draft.id, `drafts/${draft.id}`],
      [shortened(draft.id), `drafts/${draft.id}`],
      [`${transfer.id}:payout`, `transfers/${transfer.id}`],
      [reference.replace(/.{4}/g, '$& '), `accounts/${account}`],
      [shortened(transfer.id), `transfers/${transfer.id}`],
      [shortened(account).replace('…', '...'), `accounts/${account}`],
      [shortened(hash), `tx/${hash}`],
      [account.slice(5), `accounts/${account}`],
      [`https://basescan.org/tx/${hash}#eventlog`, `tx/${hash}`],
      [journal.id, `journals/${journal.id}`],
    ])
      expect((await search(text)).location, text).toBe(`/console/${path}`)
    expect((await operator.get(`/journals/${journal.id}`)).html).toContain(`/transfers/${transfer.id}`)
  })

  test('the books name their customers, give a verdict, and refuse a span that runs backwards', async () => {
    expect((await operator.get('/ledger')).text).toContain('Søren Łukasz')
    await operator.post('/reconciliation')
    expect((await operator.get('/reconciliation')).text).toContain('Everything agrees')
    expect((await operator.get('/audit-log?from=2027-02-01T00:00&until=2027-01-01T00:00')).status).toBe(422)
    expect((await operator.get(`/address/${sandbox.services.settings.chain.usdc}`)).text).not.toContain(
      'No settlements',
    )
    expect((await fetch(sandbox.url, { redirect: 'manual' })).headers.get('location')).toBe('/console')
  })

  test('a list goes back a page at a time', async () => {
    const transfers = Array.from({ length: 110 }, () => order({ amount: '5.00' }))
    const batch = await sandbox.post('/v1/batches', { account_id: account, transfers })
    const idsIn = ({ html }) => html.match(/transfers\/tr_\w+/g)
    const turn = ({ html }, rel) =>
      operator.get(`/transfers${new RegExp(`rel="${rel}" href="([^"]+)"`).exec(html)[1].replaceAll('&amp;', '&')}`)
    const first = await operator.get(`/transfers?batch=${batch.id}`)
    const second = await turn(first, 'next')
    const secondAgain = await turn(await turn(second, 'next'), 'prev')
    expect(idsIn(secondAgain)).toEqual(idsIn(second))
    expect(idsIn(await turn(secondAgain, 'prev'))).toEqual(idsIn(first))
  })
})
