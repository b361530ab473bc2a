import { randomUUID } from 'node:crypto'
import { formatAmount, money } from '../../ledger/money.ts'

const cents = (amount) => BigInt(Math.round(Number(amount) * 100))
const tag = (name, text) => (text ? `<${name}>${text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</${name}>` : '')

/**
 * A camt.053 of one statement, from `from` to `day`. An entry is `{ amount, text?, reference?, name?, endToEndId?, day? }`,
 * with an amount below zero for a debit. The closing balance is worked out, unless it is given.
 */
export function camt053({
  day,
  from = day,
  entries = [],
  opening = '0.00',
  closing = undefined,
  currency = 'EUR',
  iban = 'DE89370400440532013000',
  id = randomUUID().slice(0, 8),
}) {
  const amountOf = (units) =>
    `<Amt Ccy="${currency}">${formatAmount(money(units < 0n ? -units : units, 'EUR'))}</Amt><CdtDbtInd>${units < 0n ? 'DBIT' : 'CRDT'}</CdtDbtInd>`
  const balance = (type, units, date) =>
    `<Bal><Tp><CdOrPrtry><Cd>${type}</Cd></CdOrPrtry></Tp>${amountOf(units)}<Dt><Dt>${date}</Dt></Dt></Bal>`
  const entryOf = (entry) => `
<Ntry>${amountOf(cents(entry.amount))}<Sts><Cd>BOOK</Cd></Sts><BookgDt><Dt>${entry.day ?? day}</Dt></BookgDt>${tag('AcctSvcrRef', entry.reference)}<BkTxCd/>
<NtryDtls><TxDtls><Refs>${tag('EndToEndId', entry.endToEndId ?? 'NOTPROVIDED')}</Refs><RltdPties><Dbtr><Pty>${tag('Nm', entry.name)}</Pty></Dbtr></RltdPties><RmtInf>${tag('Ustrd', entry.text)}</RmtInf></TxDtls></NtryDtls></Ntry>`
  const end = closing ? cents(closing) : entries.reduce((sum, { amount }) => sum + cents(amount), cents(opening))
  return `<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt>
<GrpHdr><MsgId>${id}</MsgId><CreDtTm>${day}T23:00:00Z</CreDtTm></GrpHdr>
<Stmt><Id>${id}</Id><Acct><Id><IBAN>${iban}</IBAN></Id><Ccy>${currency}</Ccy></Acct>
${balance('OPBD', cents(opening), from)}
${balance('CLBD', end, day)}${entries.map(entryOf).join('')}
</Stmt></BkToCstmrStmt></Document>`
}

/** Imports a file, or the statement that `camt053` writes, and gives `{ status, body }`. */
export const importStatement = (api, statement, query = '') =>
  api.request('POST', `/v1/bank-statements${query}`, undefined, {
    raw: statement.day ? camt053(statement) : statement,
  })

let accountsOpened = 0

/** `arrive` imports today's statement, by default of a new bank account, and gives its entries. */
export function bankAt(sandbox) {
  const entriesOf = async (id) =>
    (await sandbox.all('/v1/bank-entries')).filter((entry) => entry.statement_id === id).reverse()
  async function arrive(entries, fields?) {
    const day = sandbox.clock.now().toISOString().slice(0, 10)
    const { body } = await importStatement(sandbox, { day, iban: `BANK${++accountsOpened}`, entries, ...fields })
    if (!body.data) throw new Error(body.detail)
    return entriesOf(body.data[0].id)
  }
  return { arrive, entriesOf }
}
