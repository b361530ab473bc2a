import { hash } from 'node:crypto'
import type { ListEntry } from '../../gateway/screening/matching/entry.ts'
import { spoken } from './screening-variants.ts'

type Rewrite = (name: string) => string

const byTable = (table: string): Rewrite => {
  const pairs = table.split(/\s+/).map((pair) => pair.split('=') as [string, string])
  const shortForms = new Map(pairs)
  return (name) => name.replace(/[A-Z]+/g, (word) => shortForms.get(word) ?? word)
}

/** The last word of six letters or more, unless it is the first word, which is usually the firm's own name. */
const lastLongWord =
  (shorten: Rewrite): Rewrite =>
  (name) =>
    name.replace(/(?<=[A-Z].* )[A-Z]{6,}(?!.*[A-Z]{6})/, shorten)

// A model wrote both tables from what is usual on bank forms. The matcher's own table has none of these short forms.
const usual = byTable(`TRADING=TRDG COMPANY=COMP BANK=BK HOLDING=HLDG HOLDINGS=HLDGS SHIPPING=SHPG ENGINEERING=ENGG
  INDUSTRIES=INDS INDUSTRIAL=IND INVESTMENT=INVT INVESTMENTS=INVTS DEVELOPMENT=DEV GENERAL=GENL TECHNOLOGY=TECH
  SERVICE=SVC SERVICES=SERV CONSTRUCTION=CONSTR COMMERCIAL=COML ENTERPRISE=ENT EXCHANGE=EXCH CENTER=CTR IMPORT=IMP
  EXPORT=EXP INTERNATIONAL=INT GROUP=GP SYSTEMS=SYS INSTITUTE=INST`)
const lessUsual =
  byTable(`FOUNDATION=FDN EQUIPMENT=EQPT AGENCY=AGCY PETROLEUM=PETRO PETROCHEMICAL=PETROCHEM FINANCIAL=FINL
  INSURANCE=INS TRANSPORT=TRNSP LOGISTICS=LOG ELECTRONICS=ELEC RESEARCH=RSCH SCIENTIFIC=SCI PRODUCTION=PRODN
  ORGANIZATION=ORG CORPORATION=CORPN LIMITED=LMTD MARINE=MAR MARITIME=MRTM AVIATION=AVN FACTORY=FCTY PLANT=PLT
  CAPITAL=CAP ESTABLISHMENT=EST CONSULTING=CNSLTG PROPERTIES=PPTYS SOLUTIONS=SOLNS ENERGY=ENGY MACHINERY=MACHY
  SECURITY=SECY TRUST=TR CREDIT=CR FUND=FD BUILDING=BLDG MINING=MNG GLOBAL=GLBL COMERCIALIZADORA=COMERC
  INMOBILIARIA=INMOB INVERSIONES=INV DISTRIBUIDORA=DIST SERVICIOS=SERVS`)

const cutAt =
  (length: number): Rewrite =>
  (name) =>
    name.slice(0, length)

export const shortened: Rewrite = (name) => lessUsual(usual(name.toUpperCase()))

/** How bank forms change a company's name. The matcher's rules are worked out without those that are held out. */
export const rewrites: { name: string; rewrite: Rewrite; isHeldOut?: true; type?: 'person' }[] = [
  { name: 'usual short forms', rewrite: usual },
  { name: 'a word cut to four letters', rewrite: lastLongWord((word) => word.slice(0, 4)) },
  { name: 'a word without its vowels', rewrite: lastLongWord((word) => word.replace(/(?<=.)[AEIOU]/g, '')) },
  { name: 'cut at 35 characters', rewrite: cutAt(35) },
  { name: 'a branch added', rewrite: (name) => `${name} Moscow branch` },
  { name: 'other short forms', rewrite: lessUsual, isHeldOut: true },
  { name: 'cut at 30 characters', rewrite: cutAt(30), isHeldOut: true },
  { name: 'short forms, then cut at 35', rewrite: (name) => cutAt(35)(shortened(name)), isHeldOut: true },
  { name: 'a person cut at 30 characters', rewrite: cutAt(30), isHeldOut: true, type: 'person' },
]

/** Each primary name that a rewrite changes. Half of the entries are held out, by a hash of their number. */
export function rewritten(
  entries: ListEntry[],
  { rewrite, type, isHeldOut }: (typeof rewrites)[number],
): { id: string; name: string; isHeldOut: boolean }[] {
  return entries.flatMap((entry) => {
    if (entry.type !== (type ?? 'organization')) return []
    const primary = entry.names[0]?.name ?? ''
    const listed = (type ? spoken(primary) : primary).toUpperCase()
    const name = rewrite(listed)
    return name === listed ? [] : [{ id: entry.id, name, isHeldOut: isHeldOut ?? hash('sha256', entry.id) < '8' }]
  })
}
