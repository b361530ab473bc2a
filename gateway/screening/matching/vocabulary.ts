/** A `core` word identifies its bearer. The other kinds come and go between one document and the next. */
export type WordRole = 'core' | 'form' | 'title' | 'particle'

// Legal forms are listed word by word, so that they are known in any order and when partly abbreviated.
const legalForms = `
  co company companies corp corporation inc incorporated ltd limited liability llc llp lllp lp plc pte pty pvt
  private public joint stock open closed jsc ojsc cjsc pjsc partnership group holding holdings
  ag gmbh mbh kg kgaa ohg ug aktiengesellschaft gesellschaft mit beschrankter haftung
  bv nv besloten naamloze vennootschap ab aktiebolag oy oyj as asa aps se
  sa sas sarl sal sl slu srl spa sprl cv rl ltda lda cia eirl sac sapi limitada compania sociedad sociedade societe
  societa societatea anonima anonyme responsabilidad responsabilite responsabilita raspundere limitee limitata
  ooo oao zao pao ao ano tov too obshchestvo ogranichennoi otvetstvennostyu aktsionernoe otkrytoe zakrytoe publichnoe
  kompaniya doo dooel sro zoo kft zrt ood eood uab sia sirketi sti anonim sdn bhd berhad tbk pt fze fzc fzco fzllc dmcc wll kk`

const titles = `
  mr mrs ms miss mister madam madame dr doctor prof professor sir dame lord lady herr frau senor senora jr sr
  president minister senator general gen colonel col major captain capt brigadier lieutenant commander admiral
  sheikh shaikh shaykh haji hajji alhaji mullah maulana maulavi mufti ayatollah dato datuk`

const particles = `
  the of and for in al el ul ur bin ben ibn bint binti de del della di da das dos du des la las los van von der den
  und et cu`

export const wordsByRole: [WordRole, string[]][] = [
  ['form', legalForms.trim().split(/\s+/)],
  ['title', titles.trim().split(/\s+/)],
  ['particle', particles.trim().split(/\s+/)],
]

export const branchWords: ReadonlySet<string> = new Set(
  'branch br office filial filiale sucursal succursale niederlassung zweigniederlassung subesi'.split(' '),
)

const ordinals = 'first second third fourth fifth sixth seventh eighth ninth tenth'.split(' ')

/** Short forms that are not simply the start of the word they stand for. */
export const expansions: ReadonlyMap<string, string> = new Map([
  ...ordinals.map((word, at): [string, string] => [`${at + 1}${word.slice(-2)}`, word]),
  ['intl', 'international'],
  ['natl', 'national'],
  ['dept', 'department'],
  ['govt', 'government'],
  ['mfg', 'manufacturing'],
  ['mgmt', 'management'],
  ['svcs', 'services'],
  ['assn', 'association'],
  ['bros', 'brothers'],
  ['grp', 'group'],
])
