import { find, findAll, textAt, type XmlElement } from '../formats/xml.ts'
import { type BankAmount, readAmount } from './amount.ts'
import { messageVersion, parseDocument, requiredText, UnreadableFile } from './document.ts'

export type Direction = 'credit' | 'debit'

/** One account's report (camt.052), statement (camt.053) or notification (camt.054). */
export interface BankStatement {
  kind: 'report' | 'statement' | 'notification'
  /** Set if the bank sent it in several messages. */
  page: { number: number; isLast: boolean } | null
  /** Such as `camt.053.001.08`. */
  version: string | null
  /** When the bank made the file, as it wrote that. */
  createdAt: string | null
  id: string
  sequenceNumber: string | null
  /** The IBAN, or the bank's own number where there is none. */
  account: string
  currency: string | null
  /** Booked balances. A notification has neither, and some statements have no opening one. */
  opening: BankBalance | null
  closing: BankBalance | null
  /** What a page opens or closes at, in place of those, and what a report gives for the time being. */
  interim: BankBalance[]
  entries: CamtEntry[]
}

export interface BankBalance {
  amount: BankAmount
  /** `2026-06-15`, as the bank counts days. */
  date: string | null
}

export interface CamtEntry {
  amount: BankAmount
  direction: Direction
  /** An entry that is pending, or only for information, has moved no money. */
  isBooked: boolean
  bookedOn: string | null
  bankReference: string | null
  /** The bank's own text, which is all that some banks give of the payer's. */
  information: string | null
  /** The file and block that a collective entry stands for. */
  batch: { messageId: string | null; blockId: string | null } | null
  /** Never empty: an entry with no details is one transaction, of which only the amount is known. */
  transactions: BankTransaction[]
}

export interface BankTransaction {
  /** `null` for one of several in an entry, where the bank does not say how they share its amount. */
  amount: BankAmount | null
  direction: Direction
  /** `null` also where the bank says NOTPROVIDED. */
  endToEndId: string | null
  messageId: string | null
  blockId: string | null
  bankReference: string | null
  debtor: BankParty
  creditor: BankParty
  /** The payer's texts and structured references. */
  remittance: string[]
  /** Set when this undoes an earlier payment: as a credit, one of ours that has come back. */
  returned: { reason: string | null } | null
}

export interface BankParty {
  name: string | null
  account: string | null
}

const messages = [
  { kind: 'report', root: 'BkToCstmrAcctRpt', name: 'Rpt' },
  { kind: 'statement', root: 'BkToCstmrStmt', name: 'Stmt' },
  { kind: 'notification', root: 'BkToCstmrDbtCdtNtfctn', name: 'Ntfctn' },
] as const

/** What a camt.052, camt.053 or camt.054 says of each account, in any version from 02 to 14. */
export function readCamt(document: XmlElement, entryOf = readEntry): BankStatement[] {
  const version = messageVersion(document)
  const statements = messages.flatMap(({ kind, root, name }) => {
    const file = { kind, version, createdAt: textAt(document, `${root}/GrpHdr/CreDtTm`) }
    return findAll(document, `${root}/${name}`).map((statement) => ({
      ...file,
      page: pageOf(find(statement, `${name}Pgntn`) ?? find(document, `${root}/GrpHdr/MsgPgntn`)),
      ...readStatement(statement, entryOf),
    }))
  })
  if (statements.length === 0)
    throw new UnreadableFile('The file is not a camt.052, camt.053 or camt.054 with an account in it.')
  return statements
}

const isTrue = (text: string | null): boolean => text === 'true' || text === '1'

function pageOf(pagination: XmlElement | undefined): BankStatement['page'] {
  const number = Number(textAt(pagination, 'PgNb'))
  const isLast = isTrue(textAt(pagination, 'LastPgInd'))
  return number > 1 || (number === 1 && !isLast) ? { number, isLast } : null
}

/** A real file of 32 MiB stays under this limit, and a file at the limit still fits in a small heap. */
export const paymentsMax = 100_000
const elementsKeptMax = 300_000

const countBelow = ({ children }: XmlElement): number =>
  children.reduce((count, child) => count + 1 + countBelow(child), 0)

/** As `readCamt`, but each payment is read as it is parsed, so its elements are let go. */
export async function readCamtText(xml: string): Promise<BankStatement[]> {
  const entries = new Map<XmlElement, CamtEntry>()
  const details = new Map<XmlElement | undefined, Details>()
  let [kept, payments] = [0, 0]
  function onClose(element: XmlElement): void {
    if (++kept > elementsKeptMax) throw new UnreadableFile('The file has too many elements that are not payments.')
    if (element.name === 'TxDtls') details.set(element, readDetails(element))
    else if (element.name === 'Ntry') {
      const entry = readEntry(element, (each) => details.get(each) ?? readDetails(each))
      entries.set(element, entry)
      payments += entry.transactions.length
      details.clear()
    } else return
    if (payments + details.size > paymentsMax)
      throw new UnreadableFile(`The file has more than ${paymentsMax} payments. Split it.`)
    kept -= countBelow(element)
    element.children = []
  }
  return readCamt(await parseDocument(xml, onClose), (element) => entries.get(element) as CamtEntry)
}

function readStatement(
  statement: XmlElement,
  entryOf: typeof readEntry,
): Omit<BankStatement, 'kind' | 'version' | 'createdAt' | 'page'> {
  const balances = (...types: string[]): BankBalance[] =>
    types
      .flatMap((type) => findAll(statement, 'Bal').filter((each) => textAt(each, 'Tp/CdOrPrtry/Cd') === type))
      .map(readBalance)
  const [[opening = null], [closing = null], interim] = [balances('OPBD', 'PRCD'), balances('CLBD'), balances('ITBD')]
  const entries = findAll(statement, 'Ntry').map((entry) => entryOf(entry))
  return {
    id: requiredText(statement, 'Id'),
    sequenceNumber: textAt(statement, 'ElctrncSeqNb'),
    account: requiredText(statement, 'Acct/Id/IBAN', 'Acct/Id/Othr/Id'),
    currency: textAt(statement, 'Acct/Ccy') ?? (closing ?? interim[0] ?? entries[0])?.amount.currency ?? null,
    opening,
    closing,
    interim,
    entries,
  }
}

function readBalance(balance: XmlElement): BankBalance {
  const { value, currency } = requiredAmount(balance)
  const sign = directionOf(balance) === 'debit' && value !== '0' ? '-' : ''
  return { amount: { value: sign + value, currency }, date: dayAt(balance, 'Dt') }
}

function readEntry(entry: XmlElement, detailsOf = readDetails): CamtEntry {
  const details = findAll(entry, 'NtryDtls/TxDtls')
  const batch = find(entry, 'NtryDtls/Btch')
  const amount = requiredAmount(entry)
  const direction = directionOf(entry)
  const isEntryReturn = isTrue(textAt(entry, 'RvslInd')) || hasReturnCode(entry)
  const isWholeEntry = details.length <= 1 && Number(textAt(batch, 'NbOfTxs') ?? 1) <= 1

  const readTransaction = (transaction: XmlElement | undefined): BankTransaction => {
    const { stated, isReturn, reason, direction: ownDirection, rest } = detailsOf(transaction)
    return {
      // What reached the account is the entry's amount: the transaction's may be before charges, or in another currency.
      amount: isWholeEntry || !transaction ? amount : stated ? readAmount(stated) : null,
      direction: ownDirection ?? direction,
      returned: isEntryReturn || isReturn ? { reason } : null,
      ...rest,
    }
  }

  return {
    amount,
    direction,
    isBooked: requiredText(entry, 'Sts', 'Sts/Cd', 'Sts/Prtry') === 'BOOK',
    bookedOn: dayAt(entry, 'BookgDt'),
    bankReference: textAt(entry, 'AcctSvcrRef'),
    information: textAt(entry, 'AddtlNtryInf'),
    batch: batch ? { messageId: textAt(batch, 'MsgId'), blockId: textAt(batch, 'PmtInfId') } : null,
    transactions: (details.length > 0 ? details : [undefined]).map(readTransaction),
  }
}

/** What a transaction says of itself, before its entry is known. */
interface Details {
  stated: XmlElement | undefined
  direction: Direction | undefined
  isReturn: boolean
  reason: string | null
  rest: Omit<BankTransaction, 'amount' | 'direction' | 'returned'>
}

function readDetails(transaction: XmlElement | undefined): Details {
  const endToEndId = textAt(transaction, 'Refs/EndToEndId')
  return {
    stated: find(transaction, 'Amt', 'AmtDtls/TxAmt/Amt'),
    direction: transaction && find(transaction, 'CdtDbtInd') && directionOf(transaction),
    // Banks mark a return in different ways, so any of these counts.
    isReturn: hasReturnCode(transaction) || find(transaction, 'RtrInf') !== undefined,
    reason: textAt(transaction, 'RtrInf/Rsn/Cd', 'RtrInf/Rsn/Prtry'),
    rest: {
      endToEndId: endToEndId === 'NOTPROVIDED' ? null : endToEndId,
      messageId: textAt(transaction, 'Refs/MsgId'),
      blockId: textAt(transaction, 'Refs/PmtInfId'),
      bankReference: textAt(transaction, 'Refs/AcctSvcrRef'),
      debtor: readParty(transaction, 'Dbtr'),
      creditor: readParty(transaction, 'Cdtr'),
      remittance: ['RmtInf/Ustrd', 'RmtInf/Strd/CdtrRefInf/Ref']
        .flatMap((path) => findAll(transaction, path))
        .map(({ text }) => text),
    },
  }
}

const readParty = (transaction: XmlElement | undefined, role: 'Dbtr' | 'Cdtr'): BankParty => ({
  name: textAt(transaction, `RltdPties/${role}/Nm`, `RltdPties/${role}/Pty/Nm`),
  account: textAt(transaction, `RltdPties/${role}Acct/Id/IBAN`, `RltdPties/${role}Acct/Id/Othr/Id`),
})

const hasReturnCode = (element: XmlElement | undefined): boolean =>
  ['RRTN', 'ARET'].includes(textAt(element, 'BkTxCd/Domn/Fmly/SubFmlyCd') ?? '')

function requiredAmount(parent: XmlElement): BankAmount {
  const amount = find(parent, 'Amt')
  if (!amount) throw new UnreadableFile(`A ${parent.name} has no Amt.`)
  return readAmount(amount)
}

function directionOf(parent: XmlElement): Direction {
  const indicator = requiredText(parent, 'CdtDbtInd')
  if (indicator !== 'CRDT' && indicator !== 'DBIT') throw new UnreadableFile('A CdtDbtInd is neither CRDT nor DBIT.')
  return indicator === 'CRDT' ? 'credit' : 'debit'
}

function dayAt(parent: XmlElement, name: string): string | null {
  const day = textAt(parent, `${name}/Dt`, `${name}/DtTm`)?.slice(0, 10) ?? null
  if (day !== null && !(/^[1-9]\d{3}-\d\d-\d\d$/.test(day) && new Date(day).toJSON()?.startsWith(day))) {
    throw new UnreadableFile(`A ${name} is not a date.`)
  }
  return day
}
