import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { validateXML } from 'xmllint-wasm'
import { expectConformant, payoutTo, statementOf } from '../../../test/support/providers.ts'
import { hasReferenceData, readReference, referencePath } from '../../../test/support/reference-data.ts'
import { findAll } from '../../formats/xml.ts'
import { memoryStore, purposes } from '../../index.ts'
import { railRules } from '../../rules/all.ts'
import { bankAccounts, bankDebtor, createBankStandIn } from '../../stand-ins/bank.ts'
import { sepaFiles } from './sepa-files.ts'

let scratch
let outbox
let inbox
let bank
let rail
let options
let alerts

const iban = 'DE89370400440532013000'
const adapter = (more = {}) => sepaFiles({ outbox, inbox, debtor: bankDebtor, everySeconds: 0.000_001, ...more })
const to = (account = iban, more = {}) =>
  payoutTo('sepa_credit', { iban: account }, { amount: { amount: 100_00n, currency: 'EUR' }, ...more })
const idOf = ({ transferId }) => transferId.slice(3)
const statusOf = ({ key }) => rail.status(key, options)
const waitingFiles = () => readdirSync(outbox).filter((name) => name.endsWith('.xml'))
const timesPaid = (payout) => bank.payments.filter(({ endToEndId }) => endToEndId === idOf(payout)).length

async function poll(adapter = rail) {
  const news = await adapter.poll(options)
  for (const { subject, summary } of news.alerts) alerts.set(subject, summary)
  await news.acknowledge()
}

async function exchange(rounds = 3) {
  for (let round = 0; round < rounds; round++) {
    await poll()
    await bank.work()
  }
  await poll()
}

/** Gives the id of the file that they are in. */
async function file(...payouts) {
  await rail.submitMany(payouts, options)
  return waitingFiles()[0].replace('.xml', '')
}

async function backUp() {
  const store = memoryStore()
  for (const { name, value } of await options.store.list('')) await store.set(name, value)
  return store
}

async function receive(text, name = `${Math.random()}.xml`) {
  writeFileSync(join(inbox, name), text)
  utimesSync(join(inbox, name), 0, 0)
  await poll()
}

const rejected = (name, code, remark = '') =>
  `<${name}>RJCT</${name}><StsRsnInf><Rsn><Cd>${code}</Cd></Rsn><AddtlInf>${remark}</AddtlInf></StsRsnInf>`
const report = (messageId, ofFile, ofBlock) =>
  `<Document><CstmrPmtStsRpt><OrgnlGrpInfAndSts><OrgnlMsgId>${messageId}</OrgnlMsgId>${ofFile}</OrgnlGrpInfAndSts>${
    ofBlock ? `<OrgnlPmtInfAndSts><OrgnlPmtInfId>${messageId}</OrgnlPmtInfId>${ofBlock}</OrgnlPmtInfAndSts>` : ''
  }</CstmrPmtStsRpt></Document>`
const about = (payout, status) =>
  `<TxInfAndSts><OrgnlEndToEndId>${idOf(payout)}</OrgnlEndToEndId>${status}</TxInfAndSts>`
const debit = (payout, { amount = '100.00', status = 'BOOK', reference = 'A' } = {}) =>
  `<Document><BkToCstmrStmt><Stmt><Id>1</Id><Acct><Id><IBAN>${bankDebtor.iban}</IBAN></Id></Acct><Ntry>
  <Amt Ccy="EUR">${amount}</Amt><CdtDbtInd>DBIT</CdtDbtInd><Sts>${status}</Sts><AcctSvcrRef>${reference}</AcctSvcrRef>
  <NtryDtls><TxDtls><Refs><EndToEndId>${idOf(payout).toUpperCase()}</EndToEndId></Refs></TxDtls></NtryDtls>
  </Ntry></Stmt></BkToCstmrStmt></Document>`

beforeEach(() => {
  scratch = mkdtempSync(join(tmpdir(), 'causeway-sepa-'))
  ;[outbox, inbox] = ['outbox', 'inbox'].map((name) => join(scratch, name))
  for (const folder of [outbox, inbox]) mkdirSync(folder)
  bank = createBankStandIn({ outbox, inbox })
  rail = adapter()
  options = { store: memoryStore() }
  alerts = new Map()
})
afterEach(() => rmSync(scratch, { recursive: true }))

test('it passes the conformance suite', async () => {
  const withBank = async (given) => {
    await rail.poll(given)
    await bank.work()
    await bank.work()
    return rail.poll(given)
  }
  const skipped = await expectConformant({
    rail: { ...rail, poll: withBank },
    rules: railRules.sepa_credit,
    twin: adapter(),
    recipients: { paid: { iban }, rejected: { iban: bankAccounts.rejected }, pending: { iban: bankAccounts.pending } },
  })
  expect(skipped.join()).not.toMatch(/statement|rejected|recalled(?! while pending)|poll|process|many|balance/)
})

test('a payment is on the statement once, though the bank tells of it twice, and a return comes net of its charge', async () => {
  const payout = to(bankAccounts.closed)
  await file(payout)
  await exchange()
  const returned = { kind: 'returned', code: 'account_closed', nativeCode: 'AC04', charge: { amount: 1_50n } }
  expect(await statusOf(payout)).toMatchObject(returned)
  expect(await statementOf(rail, options)).toMatchObject([
    { kind: 'paid', key: payout.key, amount: payout.amount, receipt: bank.payments[0].bankReference },
    { ...returned, amount: { amount: 98_50n } },
  ])
  expect(await rail.balance(options)).toEqual({ amount: bank.euroCents, currency: 'EUR' })
  expect([...alerts]).toEqual([])
})

test('the balance is that of the last statement of the latest day, in whatever order they come', async () => {
  const closing = (euros, day, createdAt) =>
    `<Document><BkToCstmrStmt><GrpHdr><CreDtTm>${createdAt}</CreDtTm></GrpHdr><Stmt><Id>${euros}</Id>
    <Acct><Id><IBAN>${bankDebtor.iban}</IBAN></Id></Acct><Bal><Tp><CdOrPrtry><Cd>CLBD</Cd></CdOrPrtry></Tp>
    <Amt Ccy="EUR">${euros}</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>${day}</Dt></Dt></Bal></Stmt></BkToCstmrStmt></Document>`
  await receive(closing(1, '2027-01-05', '2027-01-05T09:00:00Z'))
  await receive(closing(2, '2027-01-05', '2027-01-05T16:00:00Z'))
  await receive(closing(3, '2027-01-05', '2027-01-05T16:30:00+01:00'))
  await receive(closing(4, '2027-01-04', '2027-01-06T08:00:00Z'))
  expect(await rail.balance(options)).toEqual({ amount: 2_00n, currency: 'EUR' })
})

test('a return with no EndToEndId opens one case, and refunds nobody until it is given one', async () => {
  const payout = to(bankAccounts.closedWithNoId)
  await file(payout)
  await exchange()
  expect(await statusOf(payout)).toMatchObject({ kind: 'paid' })
  expect([...alerts.values()]).toEqual([expect.stringMatching(/AC04.*no EndToEndId: 98.5 EUR/)])

  const texts = readdirSync(join(inbox, 'read')).map((name) => readFileSync(join(inbox, 'read', name), 'utf8'))
  await receive(texts.find((text) => text.includes('NOTPROVIDED')).replace('NOTPROVIDED', idOf(payout)))
  expect(await statusOf(payout)).toMatchObject({ kind: 'returned' })
})

test('a block booked as one entry pays those of its payments that were not rejected', async () => {
  bank.booksInBatches = true
  const payouts = [to(), to(bankAccounts.rejected), to()]
  await file(...payouts)
  await exchange()
  expect((await Promise.all(payouts.map(statusOf))).map(({ kind }) => kind)).toEqual(['paid', 'rejected', 'paid'])
  expect([...alerts]).toEqual([])
})

const [refunded, pending, recalled] = [{ kind: 'rejected', code: 'other' }, { kind: 'pending' }, { kind: 'recalled' }]
const closed = { kind: 'rejected', code: 'account_closed' }
const [lowFloat, refused] = ['float_low', 'rail_unavailable'].map((code) => ({ kind: 'failed', code }))
test.each([
  ['the file', () => [rejected('GrpSts', 'FF01')], [refunded, refunded], 1],
  ['the block', () => ['<GrpSts>ACTC</GrpSts>', rejected('PmtInfSts', 'NARR')], [refunded, refunded], 1],
  ['a payment', (first) => ['', about(first, rejected('TxSts', 'AC04'))], [closed, pending], 0],
  [
    'all but a payment',
    (first) => ['', rejected('PmtInfSts', 'NARR') + about(first, '<TxSts>ACCP</TxSts>')],
    [pending, refunded],
    1,
  ],
  ['the block for want of funds', () => ['', rejected('PmtInfSts', 'AM04')], [lowFloat, lowFloat], 0],
  ['our own account', () => ['', rejected('PmtInfSts', 'AC06')], [refused, refused], 0],
  [
    'a duplicate file',
    (first) => [rejected('GrpSts', 'DU01'), about(first, '<TxSts>RJCT</TxSts>')],
    [pending, pending],
    1,
  ],
  ['an order that a signer has cancelled', () => [rejected('GrpSts', 'DS02')], [recalled, recalled], 1],
  ['an order for its content', () => [rejected('GrpSts', 'DS04')], [refunded, refunded], 1],
  ['a duplicate payment', (first) => ['', about(first, rejected('TxSts', 'AM05'))], [pending, pending], 1],
  [
    'a duplicate, in words',
    (first) => ['', about(first, rejected('TxSts', 'NARR', 'ID already exist'))],
    [pending, pending],
    1,
  ],
])('a rejection of %s', async (_, levels, answers, cases) => {
  const payouts = [to(), to()]
  await receive(report(await file(...payouts), ...levels(payouts[0])))
  expect(await Promise.all(payouts.map(statusOf))).toMatchObject(answers)
  expect(alerts.size).toBe(cases)
})

test.each([
  ['file', [rejected('GrpSts', 'NARR')]],
  ['block', ['', rejected('PmtInfSts', 'NARR')]],
])('a %s that is rejected after it was accepted refunds nobody', async (_, levels) => {
  const payout = to()
  const messageId = await file(payout)
  await receive(report(messageId, '<GrpSts>ACCP</GrpSts>'))
  await receive(report(messageId, ...levels))
  expect(await statusOf(payout)).toMatchObject(pending)
  expect(alerts.size).toBe(1)
})

test('a credit under a payment’s id that is not marked as a return opens a case', async () => {
  const payout = to()
  await file(payout)
  await receive(debit(payout))
  await receive(debit(payout, { reference: 'B' }).replace('DBIT', 'CRDT'))
  expect(await statusOf(payout)).toMatchObject({ kind: 'paid' })
  expect([...alerts.values()]).toEqual([expect.stringContaining(payout.transferId)])
})

test.each(['PDNG', 'RVCM'])(
  'a file that the bank holds as %s stays pending, and can still be rejected',
  async (how) => {
    bank.holding = how
    const payouts = [to(), to(bankAccounts.otherHolder)]
    await file(...payouts)
    await exchange()
    const doubts = [expect.stringContaining(`${payouts[1].transferId} does not match`)]
    expect([...alerts.values()]).toEqual(how === 'RVCM' ? doubts : [])

    vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 10 * 86_400_000)
    expect(await Promise.all(payouts.map((payout) => rail.recall(payout, options)))).toMatchObject([pending, pending])
    await bank.release('NARR')
    await poll()
    expect(await Promise.all(payouts.map(statusOf))).toMatchObject([refunded, refunded])
  },
)

test('a payment outside the EEA is refused beforehand, unless the payer has an address for the bank', async () => {
  const swiss = 'CH9300762011623852957'
  const refusals = async () => {
    const { refusalOf } = await rail.coverage()
    return [iban, swiss].map((each) => refusalOf({ iban: each }))
  }
  expect(await refusals()).toEqual([undefined, expect.stringContaining('debtor.address')])
  rail = adapter({ debtor: { ...bankDebtor, address: { town: 'München', country: 'de' } } })
  expect(await refusals()).toEqual([undefined, undefined])

  const payout = to(swiss)
  await file(payout)
  await exchange()
  expect(await statusOf(payout)).toMatchObject({ kind: 'paid' })
})

describe('who pays whom, and why', () => {
  const swiss = 'CH9300762011623852957'
  const debtor = { ...bankDebtor, address: { town: 'Berlin', country: 'DE' } }
  const { sender, recipient } = to(swiss)
  const from = (more, account = iban) => to(account, { sender: { ...sender, ...more } })
  const leaves = ({ name, text, children }) =>
    children.length ? children.flatMap(leaves).map((leaf) => `${name}/${leaf}`) : [`${name} ${text}`]

  /** What the bank reads at a path of each payment. */
  async function written(path, ...payouts) {
    await file(...payouts)
    await bank.work()
    return bank.payments.slice(-payouts.length).map(({ element }) => findAll(element, path).flatMap(leaves))
  }

  test('the sender is the ultimate debtor, and each party has a structured address', async () => {
    const address = { line: 'Bahnhofstraße 1', postalCode: '8001', city: 'Zürich', country: 'CH' }
    const payout = () => to(swiss, { purpose: 'salary', recipient: { ...recipient, address } })
    expect((await written('UltmtDbtr', payout()))[0]).toEqual([
      'UltmtDbtr/Nm Lena Vogt',
      'UltmtDbtr/PstlAdr/StrtNm Lindenweg 12',
      'UltmtDbtr/PstlAdr/PstCd 04109',
      'UltmtDbtr/PstlAdr/TwnNm Leipzig',
      'UltmtDbtr/PstlAdr/Ctry DE',
      'UltmtDbtr/Id/PrvtId/DtAndPlcOfBirth/BirthDt 1988-04-12',
      'UltmtDbtr/Id/PrvtId/DtAndPlcOfBirth/CityOfBirth Erfurt',
      'UltmtDbtr/Id/PrvtId/DtAndPlcOfBirth/CtryOfBirth DE',
    ])
    expect(await written('Cdtr/PstlAdr', payout())).toEqual([
      ['PstlAdr/StrtNm Bahnhofstrasse 1', 'PstlAdr/PstCd 8001', 'PstlAdr/TwnNm Zurich', 'PstlAdr/Ctry CH'],
    ])
    expect(await written('Purp/Cd', payout(), to(iban, { purpose: 'home_improvement' }))).toEqual([['Cd SALA'], []])
  })

  test('a company has one identification, and no country of birth is guessed', async () => {
    const company = { type: 'organization' }
    const senders = [company, { ...company, lei: undefined }, { birthPlace: 'Erfurt' }, { birthPlace: 'Albany, NY' }]
    expect(await written('UltmtDbtr/Id', ...senders.map((each) => from(each)))).toEqual([
      [`Id/OrgId/LEI ${sender.lei}`],
      ['Id/OrgId/Othr/Id HRB 12345'],
      [],
      [],
    ])
  })

  test('the sender’s address can be kept to the payments that need it', async () => {
    rail = adapter({ debtor, senderAddress: 'outside_eea' })
    expect(await written('UltmtDbtr/PstlAdr/TwnNm', to(), to(swiss))).toEqual([[], ['TwnNm Leipzig']])
  })

  test('addresses are required outside the EEA, and of every payment if our own bank is there', () => {
    const details = ['sender.address', 'recipient.address']
    expect(rail.requires).toEqual([{ details, countries: expect.arrayContaining(['CH', 'GB']) }])
    expect(rail.requires[0].countries).not.toContain('NO')
    expect(adapter({ debtor: { ...debtor, iban: swiss } }).requires).toEqual(details)
  })

  test('a Swiss payment that was accepted without an address is rejected alone', async () => {
    rail = adapter({ debtor })
    const payouts = [
      from({ address: undefined }, swiss),
      to(swiss, { recipient: { ...recipient, address: undefined } }),
      from({ address: undefined }),
    ]
    await file(...payouts)
    await exchange()
    expect(await Promise.all(payouts.map(statusOf))).toMatchObject([
      { kind: 'rejected', nativeCode: 'RR02' },
      { kind: 'rejected', nativeCode: 'RR03' },
      { kind: 'paid' },
    ])
  })

  test('no file has a document’s number, and the store has nothing of the sender', async () => {
    const text = readFileSync(join(outbox, `${await file(to())}.xml`), 'utf8')
    await exchange()
    expect(text).toContain(sender.name)
    expect(text).not.toContain(sender.document.number)
    const stored = JSON.stringify(await options.store.list(''))
    expect(stored).toContain('payment:')
    expect(stored).not.toMatch(/Lena|Vogt|Lindenweg|Leipzig|Erfurt|1988-04|C01X00T47|Newtown/)
  })
})

test('a payment that the bank never debits stops being pending, so that an operator can refund it', async () => {
  const payout = to()
  await file(payout)
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 10 * 86_400_000)
  expect(await rail.recall(payout, options)).toEqual({ kind: 'unknown', nativeCode: 'NO_DEBIT' })
})

test('a file that takes the name of one being read is read too', async () => {
  const [first, second] = [to(), to()]
  await file(first, second)
  const { set } = options.store
  vi.spyOn(options.store, 'set').mockImplementationOnce((...given) => {
    writeFileSync(join(inbox, 'today.xml'), debit(second))
    return set(...given)
  })
  await receive(debit(first), 'today.xml')
  await poll()
  expect(await Promise.all([first, second].map(statusOf))).toMatchObject([{ kind: 'paid' }, { kind: 'paid' }])
})

test('only a booked debit of the right amount pays, and a second one opens a case', async () => {
  const payout = to()
  await file(payout)
  await receive(debit(payout, { status: 'PDNG' }))
  await receive(debit(payout, { amount: '10.00' }))
  expect(await statusOf(payout)).toMatchObject(pending)
  expect([...alerts.values()]).toEqual([expect.stringContaining('10.00 EUR, not 100.00 EUR')])
  await receive(debit(payout))
  await receive(debit(payout, { reference: 'B' }))
  expect(await statusOf(payout)).toEqual({ kind: 'paid', receipt: 'A' })
  expect([...alerts.values()]).toEqual([expect.stringContaining('twice')])
})

test('a file that cannot be read is set aside with a case once it has stopped arriving, and blocks no other', async () => {
  await file(to())
  writeFileSync(join(inbox, 'a.xml'), '<Document><BkTo')
  await exchange()
  expect([alerts.size, (await statementOf(rail, options)).length]).toEqual([0, 1])
  await receive('<Document><BkTo', 'a.xml')
  expect(readdirSync(join(inbox, 'unreadable'))).toEqual([expect.stringMatching(/a\.xml$/)])
  expect([...alerts.values()]).toEqual([expect.stringMatching(/a\.xml cannot be read.*cut short/)])
})

test('news is given until it is acknowledged, by whichever process', async () => {
  writeFileSync(join(inbox, 'a.xml'), 'nonsense')
  utimesSync(join(inbox, 'a.xml'), 0, 0)
  for (const each of [rail, rail, adapter()]) expect((await each.poll(options)).alerts).toHaveLength(1)
  await poll()
  expect((await rail.poll(options)).alerts).toEqual([])
})

test('an outbox that is missing takes no payment, and opens a case', async () => {
  rmSync(outbox, { recursive: true })
  expect(await rail.submit(to(), options)).toMatchObject({ kind: 'try_later', nativeCode: 'ENOENT', isOutage: true })
  await poll()
  expect([...alerts.values()]).toEqual([expect.stringContaining('ENOENT')])
  await expect(rail.verify()).rejects.toThrow(/The outbox/)
})

test('processes that submit together put each payment in one file', async () => {
  const payouts = Array.from({ length: 12 }, () => to())
  const twins = [rail, adapter(), adapter()]
  for (let start = 0; start < payouts.length; start += 3) {
    await Promise.all([
      ...twins.map((twin, index) => twin.submit(payouts[start + index], options).then(() => poll(twin))),
      bank.work(),
    ])
  }
  await exchange()
  expect(payouts.map(timesPaid)).toEqual(payouts.map(() => 1))
  expect(await statementOf(rail, options)).toHaveLength(payouts.length)
  expect([...alerts]).toEqual([])
})

test('a process that dies at any write leaves each payment paid once, and listed once', async () => {
  const { store } = options
  let isDone = false
  for (let survives = 0; !isDone; survives++) {
    const payout = to()
    let left = survives
    const mortal =
      (name) =>
      (...given) =>
        left-- > 0 ? store[name](...given) : Promise.reject(new Error('Killed'))
    const dying = { store: { ...store, set: mortal('set'), update: mortal('update'), delete: mortal('delete') } }
    const doomed = adapter()
    await doomed.submit(payout, dying).catch(() => {})
    for (let round = 0; round < 3 && left >= 0; round++)
      await bank
        .work()
        .then(() => doomed.poll(dying))
        .catch(() => {})
    isDone = left >= 0
    await rail.submit(payout, options)
    await exchange(2)
    expect(timesPaid(payout), `after ${survives} writes`).toBe(1)
    expect((await statementOf(rail, options)).filter(({ key }) => key === payout.key)).toHaveLength(1)
  }
  expect([...alerts]).toEqual([])
})

describe('after a restore', () => {
  let waiting
  let forgotten
  let restored
  const confirm = () => receive('', /confirm-\w+/.exec(alerts.get('unknown files'))[0])

  beforeEach(async () => {
    ;[waiting, forgotten] = [to(), to()]
    await poll()
    restored = await backUp()
    cpSync(outbox, join(scratch, 'backup'), { recursive: true })
    cpSync(join(outbox, `${await file(waiting, forgotten)}.xml`), join(scratch, 'sent.xml'))
  })

  test('what was in a file is neither recalled nor filed again, and what the bank said is known again', async () => {
    await exchange()
    const before = await statementOf(rail, options)
    options = { store: restored, lastRestore: async () => ({ noticedAt: new Date(0), intactUntil: null }) }
    expect(await statusOf(forgotten)).toMatchObject({ kind: 'unknown' })
    expect(await rail.recall(waiting, options)).toMatchObject({ kind: 'paid' })
    await rail.submit(forgotten, options)
    await exchange()
    expect([waiting, forgotten].map(timesPaid)).toEqual([1, 1])
    expect(await statementOf(rail, options)).toEqual(before)
    expect([...alerts]).toEqual([])
  })

  test.each(['lost', 'restored too'])('with the outbox %s, no file is written until a person confirms', async (how) => {
    await bank.work()
    rmSync(outbox, { recursive: true })
    if (how === 'lost') mkdirSync(outbox)
    else cpSync(join(scratch, 'backup'), outbox, { recursive: true })
    options = { store: restored }
    const fresh = to()
    await rail.submitMany([forgotten, fresh], options)
    await poll()
    expect(waitingFiles()).toEqual([])
    expect(await rail.recall(waiting, options)).toMatchObject({ kind: 'unknown' })

    cpSync(join(scratch, 'sent.xml'), join(inbox, 'sent.xml'))
    await confirm()
    await rail.submitMany([forgotten, fresh], options)
    await exchange()
    expect([waiting, forgotten, fresh].map(timesPaid)).toEqual([1, 1, 1])
    expect(await statementOf(rail, options)).toHaveLength(3)
  })

  test('a journal that is level with the database may be from the same snapshot, so it too waits', async () => {
    await bank.work()
    options.lastRestore = async () => ({ noticedAt: new Date(0), intactUntil: null })
    await rail.submit(to(), options)
    await poll()
    expect(waitingFiles()).toEqual([])
    await confirm()
    await rail.submit(to(), options)
    expect(waitingFiles()).toHaveLength(1)
  })

  test('the bank’s word of a file that nobody remembers stops new ones', async () => {
    await bank.work()
    await receive(report('CW0123456789-7', '<GrpSts>ACCP</GrpSts>'))
    expect(await rail.submit(to(), options)).toMatchObject({ kind: 'try_later', nativeCode: 'UNKNOWN_FILES' })
    expect(waitingFiles()).toEqual([])
    expect(alerts.get('unknown files')).toContain('CW0123456789-7')
  })
})

describe.skipIf(!hasReferenceData)('against ISO 20022 (needs REFERENCE_DATA)', () => {
  test('every file, ours and the stand-in’s, fits its schema', async () => {
    const awkward = { recipient: { name: `<Müller & Söhne> ${'x'.repeat(80)}`, account: { iban } }, reference: '"]]>_' }
    const filledWith = (text) =>
      ['person', 'organization'].map((type) => {
        const payout = to('CH9300762011623852957', { reference: text })
        const address = { line: text, postalCode: text, city: text, country: 'CH' }
        const details = { type, birthPlace: `${text}, JP`, lei: undefined, registrationNumber: text }
        const [sender, recipient] = [{ ...payout.sender, ...details }, payout.recipient].map((party) => ({
          ...party,
          name: text,
          address,
        }))
        return { ...payout, sender, recipient }
      })
    const retry = to(iban, { reference: null })
    const payouts = [
      to(iban, awkward),
      to(iban, { sender: { ...retry.sender, type: 'organization' } }),
      ...purposes.map((purpose) => to('CH9300762011623852957', { purpose })),
      ...[`<Nm>Ёлкин & 株式会社</Nm>]]>${'щ'.repeat(150)}`, '🙂'].flatMap(filledWith),
      { ...retry, key: `${retry.key}:12` },
      ...Object.values(bankAccounts).map((each) => to(each)),
    ]
    const address = { street: 'Hauptstraße', building: '1', postalCode: '80331', town: 'München', country: 'DE' }
    rail = adapter({ debtor: { ...bankDebtor, address } })
    const texts = [readFileSync(join(outbox, `${await file(...payouts)}.xml`), 'utf8')]
    await exchange()
    bank.booksInBatches = true
    writeFileSync(join(outbox, 'again.xml'), texts[0])
    await rail.submit(to(), options)
    await exchange()
    texts.push(...readdirSync(join(inbox, 'read')).map((name) => readFileSync(join(inbox, 'read', name), 'utf8')))

    for (const version of ['pain.001.001.09', 'pain.002.001.11', 'camt.053.001.08', 'camt.054.001.08']) {
      const xml = texts
        .filter((text) => text.includes(`xsd:${version}`))
        .map((contents, index) => ({ fileName: `${index}.xml`, contents }))
      const schema = readReference(`iso20022/xsd/${version}.xsd`).toString()
      expect(xml.length).toBeGreaterThan(0)
      expect(await validateXML({ xml, schema })).toMatchObject({ valid: true, errors: [] })
    }
  })

  test('no bank’s sample is set aside, and ING’s return with no EndToEndId opens a case', async () => {
    rail = adapter({
      debtor: { ...bankDebtor, iban: /<IBAN>(\w+)/.exec(readReference('iso20022/camt053/ing-v02.xml'))[1] },
    })
    for (const folder of ['pain002', 'camt053', 'camt054']) {
      for (const name of readdirSync(referencePath(`iso20022/${folder}`)).filter((each) => each.endsWith('.xml'))) {
        await receive(readReference(`iso20022/${folder}/${name}`))
      }
    }
    expect(readdirSync(inbox)).toEqual(['read'])
    expect([...alerts.keys()].filter((subject) => !subject.startsWith('account'))).toEqual([
      'return 125 EUR on 2014-01-03, bank reference 98888208N8',
    ])
  })
})
