import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { readList } from './read-list.ts'

async function read(content: string | Buffer) {
  const dir = await mkdtemp(join(tmpdir(), 'list-'))
  onTestFinished(() => rm(dir, { recursive: true }))
  await writeFile(join(dir, 'download'), content)
  return readList(join(dir, 'download'))
}

const un = `\ufeff<?xml version="1.0" encoding="UTF-8"?>
<CONSOLIDATED_LIST><INDIVIDUALS><INDIVIDUAL>
  <FIRST_NAME>YEFREM </FIRST_NAME><SECOND_NAME>P.</SECOND_NAME><FOURTH_NAME>VORSHAKOV</FOURTH_NAME>
  <UN_LIST_TYPE>DRC</UN_LIST_TYPE><REFERENCE_NUMBER>CDi.900</REFERENCE_NUMBER>
  <NAME_ORIGINAL_SCRIPT>Ефрем Воршаков</NAME_ORIGINAL_SCRIPT>
  <NATIONALITY><VALUE>Iran (Islamic Republic of)</VALUE><VALUE>Democratic Republic of the Congo</VALUE></NATIONALITY>
  <INDIVIDUAL_ALIAS><QUALITY/><ALIAS_NAME/></INDIVIDUAL_ALIAS>
  <INDIVIDUAL_ALIAS><QUALITY>Low</QUALITY><ALIAS_NAME>Heron; Egret</ALIAS_NAME></INDIVIDUAL_ALIAS>
  <INDIVIDUAL_ADDRESS><COUNTRY>Türkiye</COUNTRY></INDIVIDUAL_ADDRESS>
  <INDIVIDUAL_DATE_OF_BIRTH><TYPE_OF_DATE>EXACT</TYPE_OF_DATE><DATE>1962-11-23</DATE></INDIVIDUAL_DATE_OF_BIRTH>
  <INDIVIDUAL_DATE_OF_BIRTH><TYPE_OF_DATE>APPROXIMATELY</TYPE_OF_DATE><YEAR>1970</YEAR></INDIVIDUAL_DATE_OF_BIRTH>
  <INDIVIDUAL_DATE_OF_BIRTH><FROM_YEAR>1950</FROM_YEAR><TO_YEAR>1952</TO_YEAR></INDIVIDUAL_DATE_OF_BIRTH>
</INDIVIDUAL></INDIVIDUALS><ENTITIES><ENTITY>
  <FIRST_NAME>BRELVAX &amp; SONS</FIRST_NAME><REFERENCE_NUMBER>CDe.900</REFERENCE_NUMBER>
</ENTITY></ENTITIES></CONSOLIDATED_LIST>`

test('the UN’s list has its names, aliases, dates and countries', async () => {
  expect(await read(un)).toMatchObject({
    format: 'un',
    warnings: [],
    entries: [
      {
        id: 'CDi.900',
        type: 'person',
        names: [
          { name: 'YEFREM P. VORSHAKOV', kind: 'primary' },
          { name: 'Ефрем Воршаков', kind: 'alias' },
          { name: 'Heron', kind: 'weak' },
          { name: 'Egret', kind: 'weak' },
        ],
        birthDates: ['1962-11-23', '1967/1973', '1950/1952'],
        programs: ['DRC'],
        nationalities: ['CD', 'IR'],
        countries: ['CD', 'IR', 'TR'],
      },
      { id: 'CDe.900', type: 'organization', names: [{ name: 'BRELVAX & SONS' }] },
    ],
  })
})

const eu = `<export xmlns="http://eu.europa.ec/fpi/fsd/export" generationDate="2026-01-01T00:00:00">
  <sanctionEntity logicalId="13" euReferenceNumber="EU.1.2">
    <regulation programme="UKR"/><subjectType code="person"/>
    <nameAlias wholeName="Изольда Дельмонт" strong="true"><regulationSummary/></nameAlias>
    <nameAlias firstName="Ysolde" lastName="Delmont" wholeName="" strong="true"/>
    <nameAlias wholeName="Heron" strong="false"/>
    <citizenship countryIso2Code="00"/><citizenship countryIso2Code="RU"/>
    <birthdate birthdate="1971-03-08" year="1971" calendarType="GREGORIAN" countryIso2Code="UA"/>
    <birthdate year="1980" circa="true"/><birthdate city="Kyiv"/>
  </sanctionEntity>
  <sanctionEntity logicalId="14">
    <subjectType code="person"/><nameAlias wholeName="Hesper Zumwil"/>
    <birthdate year="1961"/><birthdate year="1340" calendarType="ISLAMIC"/>
  </sanctionEntity>
  <sanctionEntity logicalId="15"><subjectType code="enterprise"/><nameAlias wholeName="Brelvax"/></sanctionEntity>
</export>`

test('the EU’s list does too, and a date in another calendar stops the others from clearing anybody', async () => {
  expect(await read(eu)).toMatchObject({
    format: 'eu',
    warnings: [expect.stringContaining('no date clears entry 14')],
    entries: [
      {
        id: 'EU.1.2',
        names: [
          { name: 'Ysolde Delmont', kind: 'primary' },
          { name: 'Изольда Дельмонт', kind: 'alias' },
          { name: 'Heron', kind: 'weak' },
        ],
        birthDates: ['1971-03-08', '1977/1983'],
        programs: ['UKR'],
        nationalities: ['RU'],
        countries: ['RU', 'UA'],
      },
      { id: '14', type: 'person', birthDates: [] },
      { id: '15', type: 'organization' },
    ],
  })
})

const uk = `<Designations><DateGenerated>01/12/2026</DateGenerated><Designation><UniqueID>ZZZ0001</UniqueID>
  <Names>
    <Name><Name6>Heron</Name6><NameType>ALias</NameType><AliasStrength>Low quality a.k.a</AliasStrength></Name>
    <Name><Name1>Efrem</Name1><Name6>Vorshakoff</Name6><NameType>Primary name variation</NameType></Name>
    <Name><Name1>Yefrem</Name1><Name3>Pavlovich</Name3><Name6>VORSHAKOV</Name6><NameType>Primary name</NameType></Name>
    <Name><NameType>Alias</NameType></Name>
  </Names>
  <NonLatinNames><NonLatinName><NameNonLatinScript>Ефрем Воршаков</NameNonLatinScript></NonLatinName></NonLatinNames>
  <RegimeName>Sample Regulations</RegimeName><IndividualEntityShip>Individual</IndividualEntityShip>
  <Addresses><Address><AddressCountry>Turkey</AddressCountry></Address></Addresses>
  <IndividualDetails><Individual>
    <DOBs><DOB>01/03/1958</DOB><DOB>dd/11/1962</DOB><DOB>dd/mm/1968</DOB><DOB>00/00/1969</DOB><DOB>1970</DOB></DOBs>
    <Nationalities><Nationality>Russia</Nationality></Nationalities>
  </Individual></IndividualDetails>
</Designation><Designation><UniqueID>ZZZ0002</UniqueID>
  <Names><Name><Name6>Hesper Zumwil</Name6></Name></Names><IndividualEntityShip>Individual</IndividualEntityShip>
  <IndividualDetails><Individual><DOBs><DOB>1961</DOB><DOB>15/08/19yy</DOB></DOBs></Individual></IndividualDetails>
</Designation><Designation><UniqueID>ZZZ0003</UniqueID>
  <Names><Name><Name6>Egret 8</Name6></Name></Names><IndividualEntityShip>Ship</IndividualEntityShip>
</Designation></Designations>`

test('and so does the UK’s, whose dates may lack their day or their month', async () => {
  expect(await read(uk)).toMatchObject({
    format: 'uk',
    warnings: [expect.stringContaining('no date clears entry ZZZ0002')],
    entries: [
      {
        id: 'ZZZ0001',
        type: 'person',
        names: [
          { name: 'VORSHAKOV, Yefrem Pavlovich', kind: 'primary' },
          { name: 'Heron', kind: 'weak' },
          { name: 'Vorshakoff, Efrem', kind: 'alias' },
          { name: 'Ефрем Воршаков', kind: 'alias' },
        ],
        birthDates: ['1958-03-01', '1962-11', '1968', '1969', '1970'],
        programs: ['Sample Regulations'],
        nationalities: ['RU'],
        countries: ['RU', 'TR'],
      },
      { id: 'ZZZ0002', birthDates: [] },
      { id: 'ZZZ0003', type: 'vessel', names: [{ name: 'Egret 8' }] },
    ],
  })
})

test.each([
  ['cut between two entries', eu.slice(0, eu.indexOf('<sanctionEntity logicalId="15"')), /line 15: the XML is cut off/],
  ['a web page', '<!DOCTYPE html><html></html>', /neither the UN's list, the EU's nor the UK's/],
  ['empty', '<export/>', /the list is empty/],
  ['repeating an entry', eu.replace('"15"', '"14"'), /entry 14 is listed twice/],
  ['one endless entry', `<export><sanctionEntity>${'<a/>'.repeat(300_000)}`, /no entry ends within/],
  ['with an entity of its own', '<!DOCTYPE a [<!ENTITY b "c">]><export>&b;</export>', /damaged/],
])('XML that is %s is refused', async (_, content, cause) => {
  await expect(read(content)).rejects.toThrow(cause)
})

test('a file with more rows than could be put in force is not read to its end', async () => {
  await expect(read(`name\n${'a\n'.repeat(250_000)}`)).rejects.toThrow(/over 250000 records/)
})

describe('a list of one’s own', () => {
  const plain = 'name,birth_date,country,aliases\n"Müller, Ysolde",1971-03-28,DE,Heron|Egret\nBrelvax Ltd,,,\n'

  test('needs only names, and an entry keeps its id when rows move', async () => {
    const { format, entries } = await read(plain)
    expect(format).toBe('own')
    expect(entries[0]).toMatchObject({
      names: [{ name: 'Müller, Ysolde' }, { name: 'Heron' }, { name: 'Egret' }],
      birthDates: ['1971-03-28'],
      countries: ['DE'],
    })
    expect((await read('Name\nOndrel Quispan\nBrelvax Ltd')).entries[1].id).toBe(entries[1].id)
  })

  test.each([
    '\ufeffsep=;\r\nFull name;Date of birth;Country;AKA\r\nMüller, Ysolde;28.03.1971;Germany;"Heron; Egret"\r\n;;;\r\nBrelvax Ltd;;;',
    'Blocked parties\n\nNAME\tDOB\tCountry\tAlias\n Müller, Ysolde \t3/28/1971\tde\tHeron;Egret\nBrelvax  Ltd',
    plain.normalize('NFD'),
    Buffer.from(plain, 'latin1'),
    Buffer.from(`\ufeff${plain}`, 'utf16le'),
    'Surname,First name,Born,Country,Alias 1,Alias 2\nMüller,Ysolde,28 Mar 1971,DE,Heron,Egret\nBrelvax Ltd,,N/A,,,',
  ])('reads the same as %j', async (content) => {
    expect((await read(content)).entries).toEqual((await read(plain)).entries)
  })

  test('takes the order of day and month from its other dates', async () => {
    const { entries } = await read('name,dob\nYsolde Delmont,03/04/1971\nHesper Zumwil,28/03/1980')
    expect(entries.map(({ birthDates }) => birthDates)).toEqual([['1971-04-03'], ['1980-03-28']])
  })

  test.each([
    ['Name,Surname\nYsolde,Delmont', ['Delmont, Ysolde']],
    ['Name,Surname\nYsolde Delmont,Delmont', ['Ysolde Delmont']],
    ['First name,Last name\nYsolde,', ['Ysolde']],
    ['name,aliases\n,Ysolde Delmont;Heron', ['Ysolde Delmont', 'Heron']],
  ])('%j lists %j', async (content, names) => {
    expect((await read(content)).entries.flatMap((entry) => entry.names.map(({ name }) => name))).toEqual(names)
  })

  test('is not kept out by a row with no name, or one in an encoding that cannot be known', async () => {
    const { entries, warnings } = await read(Buffer.from('name,dob\n,1971\n\xc8\xe2\xe0\xed,\nBrelvax,', 'latin1'))
    expect(entries).toHaveLength(2)
    expect(warnings).toEqual([expect.stringMatching(/line 2: .* no name/), expect.stringMatching(/line 3: .* garbled/)])
  })

  test.each([
    ['Ysolde Delmont\nBrelvax', /line 1: no row names the columns/],
    ['name\nDelmont, Ysolde', /line 2: the row has more cells/],
    ['name,dob\nYsolde Delmont,03/04/1971', /line 2: the birth date "03\/04\/1971" is unclear/],
    ['name,country\nYsolde Delmont,Ruritania', /"Ruritania" is not a country/],
    ['id,name\n1,Ysolde Delmont\n1,Brelvax', /line 3: an earlier row/],
    ['name\n"Delmont, Yso', /never closed/],
    ['name,reason\n"Ysolde Delmont,fraud\nBrelvax,fraud\n"Tarn Oskel",fraud', /line 4: a quotation mark above/],
    [Buffer.from('name\nMüller', 'utf16le'), /line 1: this is not text/],
  ])('refuses %j, and names the cause', async (content, cause) => {
    await expect(read(content)).rejects.toThrow(cause)
  })
})
