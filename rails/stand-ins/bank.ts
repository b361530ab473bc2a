// A bank that takes pain.001 from one folder and answers in another, written from the ISO 20022 schemas and banks'
// samples. Like a real one, it refuses a file's id a second time, but pays a payment again if it is in another file.
import { randomUUID } from 'node:crypto'
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { create } from 'xmlbuilder2'
import { formatAmount, money, parseMoney } from '../../ledger/money.ts'
import { find, findAll, textAt, type XmlElement } from '../formats/xml.ts'
import { readXml } from '../iso20022/document.ts'

interface BankPayment {
  messageId: string
  blockId: string
  endToEndId: string
  euroCents: bigint
  iban: string
  status: 'held' | 'accepted' | 'rejected' | 'paid' | 'returned'
  bankReference: string
  /** Why it was rejected. */
  reason?: string
  /** The payment's `CdtTrfTxInf`, as the file had it. */
  element: XmlElement
}

interface BankStandIn {
  euroCents: bigint
  /** While set, every file or block is rejected whole with this reason. */
  refusing: { level: 'file' | 'block'; reason: string } | undefined
  /** While set, each file waits for a person: `PDNG` as for a signature, and `RVCM` after a check of its payees. */
  holding: 'PDNG' | 'RVCM' | undefined
  /** Books each block as one entry with no details, whatever the file asks. */
  booksInBatches: boolean
  /** Every payment of every file that it took. */
  payments: BankPayment[]
  /** Ends the wait of every file that is held: it is accepted, or rejected whole with this reason. A signer's cancel is `DS02`. */
  release(reason?: string): Promise<void>
  /** Takes the files that wait, and books the payments that it accepted the time before. */
  work(): Promise<void>
}

export const bankDebtor = { name: 'Acme Payouts GmbH', iban: 'DE02120300000000202051', bic: 'BYLADEM1001' }

/** Accounts that the stand-in gives a meaning to. It pays every other. */
export const bankAccounts = {
  rejected: 'DE97500105170000000001',
  closed: 'DE70500105170000000002',
  closedWithNoId: 'DE43500105170000000003',
  pending: 'DE16500105170000000004',
  /** Its holder has another name, which shows only where payees are checked. */
  otherHolder: 'DE86500105170000000005',
}

const outsideEea = ['CH', 'GB', 'GI', 'MC', 'SM', 'AD', 'VA', 'AL', 'MD', 'ME', 'MK', 'RS']
const returnChargeCents = 1_50n
const euros = (cents: bigint): object => ({ '@Ccy': 'EUR', '#': formatAmount(money(cents, 'EUR')) })
const total = (payments: BankPayment[]): bigint => payments.reduce((sum, { euroCents }) => sum + euroCents, 0n)
const reasonFor = (Cd: string): object => ({ StsRsnInf: { Rsn: { Cd } } })
const newId = (): string => randomUUID().replaceAll('-', '').toUpperCase()
const today = (): object => ({ Dt: new Date().toISOString().slice(0, 10) })

const entry = (cents: bigint, CdtDbtInd: string, AcctSvcrRef: string, SubFmlyCd: string, NtryDtls: object): object => ({
  Amt: euros(cents),
  CdtDbtInd,
  Sts: { Cd: 'BOOK' },
  BookgDt: today(),
  AcctSvcrRef,
  BkTxCd: { Domn: { Cd: 'PMNT', Fmly: { Cd: 'ICDT', SubFmlyCd } } },
  NtryDtls,
})

/** With a bank outside the EEA, each party needs a town and a country. RR02 is for the payer's side, RR03 for the payee's. */
function addressFaultOf({ iban, element }: BankPayment, block: XmlElement): string | undefined {
  const ibans = [iban, textAt(block, 'DbtrAcct/Id/IBAN') ?? '']
  if (!ibans.some((each) => outsideEea.includes(each.slice(0, 2)))) return undefined
  const lacksAddress = (party?: XmlElement): boolean =>
    party !== undefined && !(textAt(party, 'PstlAdr/TwnNm') && textAt(party, 'PstlAdr/Ctry'))
  if ([find(block, 'Dbtr'), find(element, 'UltmtDbtr')].some(lacksAddress)) return 'RR02'
  return lacksAddress(find(element, 'Cdtr')) ? 'RR03' : undefined
}

export function createBankStandIn({ outbox, inbox }: { outbox: string; inbox: string }): BankStandIn {
  const messageIds = new Set<string>()
  const isOpen = ({ status }: BankPayment): boolean => status === 'accepted'

  async function send(version: string, root: string, body: object): Promise<void> {
    const GrpHdr = { MsgId: newId(), CreDtTm: new Date().toISOString() }
    const Document = { '@xmlns': `urn:iso:std:iso:20022:tech:xsd:${version}`, [root]: { GrpHdr, ...body } }
    const path = join(inbox, `${version}-${GrpHdr.MsgId}.xml`)
    await writeFile(`${path}.part`, create({ encoding: 'UTF-8' }, { Document }).end({ prettyPrint: true }))
    await rename(`${path}.part`, path)
  }

  const report = (OrgnlMsgId: string, file: object, OrgnlPmtInfAndSts?: object[]): Promise<void> =>
    send('pain.002.001.11', 'CstmrPmtStsRpt', {
      OrgnlGrpInfAndSts: { OrgnlMsgId, OrgnlMsgNmId: 'pain.001.001.09', ...file },
      OrgnlPmtInfAndSts,
    })

  async function take(path: string): Promise<void> {
    const bytes = await readFile(path)
    await rm(path)
    const document = await readXml(bytes)
    const messageId = textAt(document, 'CstmrCdtTrfInitn/GrpHdr/MsgId') ?? ''
    if (messageIds.has(messageId)) return report(messageId, { GrpSts: 'RJCT', ...reasonFor('DU01') })
    messageIds.add(messageId)

    const blocks = findAll(document, 'CstmrCdtTrfInitn/PmtInf').map((block) => {
      const blockId = textAt(block, 'PmtInfId') ?? ''
      const payments = findAll(block, 'CdtTrfTxInf').map(
        (payment): BankPayment => ({
          messageId,
          blockId,
          endToEndId: textAt(payment, 'PmtId/EndToEndId') ?? '',
          euroCents: parseMoney(textAt(payment, 'Amt/InstdAmt') ?? '', 'EUR')?.amount ?? 0n,
          iban: textAt(payment, 'CdtrAcct/Id/IBAN') ?? '',
          status: 'accepted',
          bankReference: newId(),
          element: payment,
        }),
      )
      return bank.holding && !bank.refusing ? hold(blockId, payments) : judge(blockId, payments, block)
    })
    if (bank.refusing?.level === 'file')
      return report(messageId, { GrpSts: 'RJCT', ...reasonFor(bank.refusing.reason) })
    return report(messageId, bank.holding && !bank.refusing ? { GrpSts: bank.holding } : {}, blocks)
  }

  function hold(OrgnlPmtInfId: string, payments: BankPayment[]): object {
    for (const payment of payments) payment.status = 'held'
    bank.payments.push(...payments)
    const checked = payments.map(({ endToEndId, iban }) => ({
      OrgnlEndToEndId: endToEndId,
      TxSts: iban === bankAccounts.otherHolder ? 'RVNM' : 'RCVC',
    }))
    return { OrgnlPmtInfId, ...(bank.holding === 'RVCM' && { TxInfAndSts: checked }) }
  }

  async function release(reason?: string): Promise<void> {
    const held = bank.payments.filter(({ status }) => status === 'held')
    for (const payment of held) Object.assign(payment, { status: reason ? 'rejected' : 'accepted', reason })
    for (const messageId of new Set(held.map((payment) => payment.messageId)))
      await report(messageId, reason ? { GrpSts: 'RJCT', ...reasonFor(reason) } : { GrpSts: 'ACCP' })
  }

  /** Only the payments that it rejects are listed, and the file's level is silent. */
  function judge(OrgnlPmtInfId: string, payments: BankPayment[], block: XmlElement): object {
    const isCovered = total(payments) + total(bank.payments.filter(isOpen)) <= bank.euroCents
    const reason = bank.refusing?.reason ?? (isCovered ? undefined : 'AM04')
    for (const payment of payments) {
      payment.reason = reason ?? (payment.iban === bankAccounts.rejected ? 'AC01' : addressFaultOf(payment, block))
      if (payment.reason) payment.status = 'rejected'
    }
    bank.payments.push(...payments)
    if (reason) return { OrgnlPmtInfId, PmtInfSts: 'RJCT', ...reasonFor(reason) }
    const rejected = payments.filter((payment) => payment.reason)
    const TxInfAndSts = rejected.map((payment) => ({
      OrgnlEndToEndId: payment.endToEndId,
      TxSts: 'RJCT',
      ...reasonFor(payment.reason as string),
    }))
    const PmtInfSts = rejected.length === 0 ? 'ACCP' : rejected.length < payments.length ? 'PART' : 'RJCT'
    return { OrgnlPmtInfId, PmtInfSts, TxInfAndSts }
  }

  function pay(payments: BankPayment[]): object[] {
    for (const payment of payments) payment.status = 'paid'
    bank.euroCents -= total(payments)
    if (!bank.booksInBatches) {
      return payments.map(({ euroCents, bankReference, messageId, blockId, endToEndId }) => {
        const Refs = { MsgId: messageId, PmtInfId: blockId, EndToEndId: endToEndId }
        return entry(euroCents, 'DBIT', bankReference, 'ESCT', { TxDtls: { Refs } })
      })
    }
    return [...new Set(payments.map(({ blockId }) => blockId))].map((PmtInfId) => {
      const block = payments.filter(({ blockId }) => blockId === PmtInfId)
      return entry(total(block), 'DBIT', newId(), 'ESCT', { Btch: { PmtInfId, NbOfTxs: block.length } })
    })
  }

  function sendBack(payment: BankPayment): object {
    payment.status = 'returned'
    const cents = payment.euroCents - (payment.euroCents > returnChargeCents ? returnChargeCents : 0n)
    bank.euroCents += cents
    const Refs = { EndToEndId: payment.iban === bankAccounts.closed ? payment.endToEndId : 'NOTPROVIDED' }
    return entry(cents, 'CRDT', newId(), 'RRTN', { TxDtls: { Refs, RtrInf: { Rsn: { Cd: 'AC04' } } } })
  }

  /** Each entry is reported twice: in a notification, and on the statement. */
  async function book(): Promise<void> {
    const balance = (Cd: string): object => ({
      Tp: { CdOrPrtry: { Cd } },
      Amt: euros(bank.euroCents < 0n ? -bank.euroCents : bank.euroCents),
      CdtDbtInd: bank.euroCents < 0n ? 'DBIT' : 'CRDT',
      Dt: today(),
    })
    const opening = balance('OPBD')
    const closed = [bankAccounts.closed, bankAccounts.closedWithNoId]
    const Ntry = [
      ...bank.payments.filter(({ status, iban }) => status === 'paid' && closed.includes(iban)).map(sendBack),
      ...pay(bank.payments.filter((payment) => isOpen(payment) && payment.iban !== bankAccounts.pending)),
    ]
    if (Ntry.length === 0) return
    const about = { Id: newId(), Acct: { Id: { IBAN: bankDebtor.iban }, Ccy: 'EUR' } }
    await send('camt.054.001.08', 'BkToCstmrDbtCdtNtfctn', { Ntfctn: { ...about, Ntry } })
    await send('camt.053.001.08', 'BkToCstmrStmt', { Stmt: { ...about, Bal: [opening, balance('CLBD')], Ntry } })
  }

  const bank: BankStandIn = {
    euroCents: 100_000_000_00n,
    refusing: undefined,
    holding: undefined,
    booksInBatches: false,
    payments: [],
    release,
    async work() {
      await Promise.all([outbox, inbox].map((folder) => mkdir(folder, { recursive: true })))
      await book()
      for (const name of await readdir(outbox)) if (name.endsWith('.xml')) await take(join(outbox, name))
    },
  }
  return bank
}
