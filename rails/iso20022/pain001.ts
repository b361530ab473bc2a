import { create } from 'xmlbuilder2'
import { formatAmount, money } from '../../ledger/money.ts'
import { find, findAll, type XmlElement } from '../formats/xml.ts'
import { bankAmountAsMoney, readAmount } from './amount.ts'
import { requiredText, UnreadableFile } from './document.ts'

/** `country` is ISO 3166-1 alpha-2. */
export interface StructuredAddress {
  street?: string
  building?: string
  postalCode?: string
  town: string
  country: string
}

/** The most characters that the schema takes in each part of an address, and in a party's identification. */
export const lengthsMax = { street: 70, building: 16, postalCode: 16, town: 35, id: 35 }

/** SEPA takes one way to identify a party, where the schema would take several. */
export type PartyId =
  { kind: 'lei' | 'registration'; number: string } | { kind: 'birth'; date: string; town: string; country: string }

export interface Party {
  name: string
  /** A payment needs it when either bank is outside the EEA. */
  address?: StructuredAddress
  id?: PartyId
}

export interface Debtor extends Omit<Party, 'id'> {
  iban: string
  bic: string
}

export interface CreditTransfer {
  endToEndId: string
  euroCents: bigint
  /** The customer for whom the debtor pays. */
  ultimateDebtor: Party
  creditor: Party
  iban: string
  /** One of ISO's external purpose codes. */
  purpose?: string
  remittance: string | null
}

interface PaymentFile {
  /** Also the id of its one block. */
  messageId: string
  createdAt: Date
  /** `2026-06-15`. */
  executeOn: string
  debtor: Debtor
  payments: CreditTransfer[]
}

const euros = (cents: bigint): string => formatAmount(money(cents, 'EUR'))

const postalAddress = ({ street, building, postalCode, town, country }: StructuredAddress): object => ({
  ...(street && { StrtNm: street }),
  ...(building && { BldgNb: building }),
  ...(postalCode && { PstCd: postalCode }),
  TwnNm: town,
  Ctry: country,
})

function identification(id: PartyId): object {
  if (id.kind === 'birth')
    return { PrvtId: { DtAndPlcOfBirth: { BirthDt: id.date, CityOfBirth: id.town, CtryOfBirth: id.country } } }
  return { OrgId: id.kind === 'lei' ? { LEI: id.number } : { Othr: { Id: id.number } } }
}

const party = ({ name, address, id }: Party): object => ({
  Nm: name,
  ...(address && { PstlAdr: postalAddress(address) }),
  ...(id && { Id: identification(id) }),
})

/** A pain.001.001.09 of SEPA credit transfers. The schema fixes the order of the elements. */
export function writePain001({ messageId, createdAt, executeOn, debtor, payments }: PaymentFile): string {
  const totals = {
    NbOfTxs: payments.length,
    CtrlSum: euros(payments.reduce((sum, { euroCents }) => sum + euroCents, 0n)),
  }
  const CstmrCdtTrfInitn = {
    GrpHdr: {
      MsgId: messageId,
      CreDtTm: `${createdAt.toISOString().slice(0, 19)}Z`,
      ...totals,
      InitgPty: { Nm: debtor.name },
    },
    PmtInf: {
      PmtInfId: messageId,
      PmtMtd: 'TRF',
      // So that each payment is its own entry on the statement.
      BtchBookg: 'false',
      ...totals,
      PmtTpInf: { SvcLvl: { Cd: 'SEPA' } },
      ReqdExctnDt: { Dt: executeOn },
      Dbtr: party(debtor),
      DbtrAcct: { Id: { IBAN: debtor.iban } },
      DbtrAgt: { FinInstnId: { BICFI: debtor.bic } },
      ChrgBr: 'SLEV',
      CdtTrfTxInf: payments.map(({ endToEndId, euroCents, ultimateDebtor, creditor, iban, purpose, remittance }) => ({
        PmtId: { EndToEndId: endToEndId },
        Amt: { InstdAmt: { '@Ccy': 'EUR', '#': euros(euroCents) } },
        UltmtDbtr: party(ultimateDebtor),
        Cdtr: party(creditor),
        CdtrAcct: { Id: { IBAN: iban } },
        ...(purpose && { Purp: { Cd: purpose } }),
        ...(remittance && { RmtInf: { Ustrd: remittance } }),
      })),
    },
  }
  const Document = { '@xmlns': 'urn:iso:std:iso:20022:tech:xsd:pain.001.001.09', CstmrCdtTrfInitn }
  return create({ version: '1.0', encoding: 'UTF-8' }, { Document }).end({ prettyPrint: true, wellFormed: true })
}

/** Which payments a pain.001 in euros holds. */
export function readPain001(document: XmlElement): {
  messageId: string
  payments: Pick<CreditTransfer, 'endToEndId' | 'euroCents' | 'iban'>[]
} {
  const payments = findAll(document, 'CstmrCdtTrfInitn/PmtInf/CdtTrfTxInf').map((payment) => {
    const stated = find(payment, 'Amt/InstdAmt')
    const amount = stated && bankAmountAsMoney(readAmount(stated))
    if (amount?.currency !== 'EUR') throw new UnreadableFile('A payment has no amount in euros.')
    const endToEndId = requiredText(payment, 'PmtId/EndToEndId')
    return { endToEndId, euroCents: amount.amount, iban: requiredText(payment, 'CdtrAcct/Id/IBAN') }
  })
  return { messageId: requiredText(document, 'CstmrCdtTrfInitn/GrpHdr/MsgId'), payments }
}
