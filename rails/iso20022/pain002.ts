import { find, findAll, textAt, type XmlElement } from '../formats/xml.ts'
import { requiredText, UnreadableFile } from './document.ts'

/** What a bank says at one level of a file. */
export interface BankStatus {
  /** Such as `ACCP` or `RJCT`. Any level may be silent. */
  status: string | null
  /** Such as `AC04`. Often it is only `NARR`, with the cause in `remarks`. */
  reasons: string[]
  remarks: string[]
}

/** A bank's report on one pain.001: on the file, its blocks and their payments. The most specific status counts. */
export interface StatusReport extends BankStatus {
  messageId: string
  /** When the bank wrote it. */
  createdAt: string | null
  blocks: (BankStatus & {
    blockId: string
    payments: (BankStatus & { endToEndId: string | null; bankReference: string | null })[]
  })[]
}

/** Reads a pain.002, in any version from 03. */
export function readPain002(document: XmlElement): StatusReport {
  const file = find(document, 'CstmrPmtStsRpt/OrgnlGrpInfAndSts')
  if (!file) throw new UnreadableFile('The file is not a pain.002 that names the file it reports on.')
  return {
    messageId: requiredText(file, 'OrgnlMsgId'),
    createdAt: textAt(document, 'CstmrPmtStsRpt/GrpHdr/CreDtTm'),
    ...readStatus(file, 'GrpSts'),
    blocks: findAll(document, 'CstmrPmtStsRpt/OrgnlPmtInfAndSts').map((block) => ({
      blockId: requiredText(block, 'OrgnlPmtInfId'),
      ...readStatus(block, 'PmtInfSts'),
      payments: findAll(block, 'TxInfAndSts').map((payment) => ({
        endToEndId: textAt(payment, 'OrgnlEndToEndId'),
        bankReference: textAt(payment, 'AcctSvcrRef'),
        ...readStatus(payment, 'TxSts'),
      })),
    })),
  }
}

const textsAt = (level: XmlElement, ...paths: string[]): string[] =>
  paths.flatMap((path) => findAll(level, path)).map(({ text }) => text)

const readStatus = (level: XmlElement, name: string): BankStatus => ({
  status: textAt(level, name),
  reasons: textsAt(level, 'StsRsnInf/Rsn/Cd', 'StsRsnInf/Rsn/Prtry'),
  remarks: textsAt(level, 'StsRsnInf/AddtlInf'),
})
