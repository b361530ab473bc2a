/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import {
  documentTypes,
  type HolderDetails,
  type PostalAddress,
  purposes,
  type SenderDetails,
  sourcesOfFunds,
} from '../../../../rails/index.ts'
import { countryName } from '../../../platform/written-countries.ts'
import type { Order } from '../../../records/transfers/transfer.ts'
import { partyType } from '../../schemas/common.ts'
import type { Form } from '../read-input.ts'
import { Card, Facts } from './blocks.tsx'
import { Choice, type Filled, Input } from './fields.tsx'
import { type Html, inWords } from './html.ts'
import { Link, Text } from './values.tsx'

export const Address = ({ of: { line, postalCode, city, country } }: { of: PostalAddress }): Html => (
  <Text of={[line, [postalCode, city].filter(Boolean).join(' '), countryName(country)].filter(Boolean).join(', ')} />
)

const said = (text: string | undefined): Child => text && <Text of={text} />

/** Give it details from `detailsFor`, which has masked the document's number or not. */
export const holderFacts = (details: HolderDetails): Record<string, Child> => ({
  Address: details.address && <Address of={details.address} />,
  Document: details.document && [inWords(details.document.type), ' ', said(details.document.number)],
  Nationality: details.nationality && countryName(details.nationality),
  'Place of birth': said(details.birthPlace),
  Phone: details.phone,
  'Registration number': said(details.registrationNumber),
  LEI: details.lei,
})

export const TravellingCard = ({ transfer, sender }: { transfer: Order; sender: SenderDetails }): Html => {
  const { recipient, purpose, sourceOfFunds } = transfer
  return (
    <Card title="Details that travel with it" aside="As they were when it was accepted">
      <div class="columns two">
        <Facts facts={{ Sender: said(sender.name), Born: sender.birthDate, ...holderFacts(sender) }} />
        <Facts
          facts={{
            Purpose: purpose ? inWords(purpose) : 'Not given',
            'Source of funds': sourceOfFunds && inWords(sourceOfFunds),
            'Recipient’s address': recipient.address && <Address of={recipient.address} />,
            'Saved recipient': recipient.savedId && <Link to="recipient" id={recipient.savedId} />,
          }}
        />
      </div>
    </Card>
  )
}

const choicesOf = (none: string, values: readonly string[]): string[][] => [
  ['', none],
  ...values.map((value) => [value, inWords(value)]),
]

/** `none` says what it means to choose neither. */
export const GroundsFields = ({ filled, none = 'Not given' }: { filled: Filled; none?: string }): Html => (
  <>
    <Choice label="Purpose" name="purpose" filled={filled} choices={choicesOf(none, purposes)} />
    <Choice
      label="Source of the funds"
      name="source_of_funds"
      filled={filled}
      choices={choicesOf(none, sourcesOfFunds)}
    />
  </>
)

export const PartyFields = ({ filled }: { filled: Filled }): Html => (
  <>
    <Choice label="Type" name="type" filled={filled} choices={choicesOf('Not given', partyType.options)} />
    <Input label="Date of birth (optional)" name="birth_date" filled={filled} placeholder="YYYY-MM-DD" />
  </>
)

export const AddressFields = ({ filled }: { filled: Filled }): Html => (
  <>
    <Input label="Street and number (optional)" name="address.line" filled={filled} />
    <Input label="Town (optional)" name="address.city" filled={filled} />
    <Input label="Postal code (optional)" name="address.postal_code" filled={filled} />
    <Input
      label="Country of the address, if it is another"
      name="address.country"
      filled={filled}
      placeholder="Two letters"
    />
  </>
)

/** What `AddressFields` sent, as the API takes it. */
export function addressOf(form: Form): object | null {
  const [line, city, postal_code, country] = ['line', 'city', 'postal_code', 'country'].map(
    (name) => form[`address.${name}`]?.trim() || undefined,
  )
  return line || city || postal_code || country ? { line, city, postal_code, country } : null
}

/** The country is left empty where it is `home`, so that it follows a change of that. */
export const addressForm = (address: PostalAddress | undefined, home: string): Form => ({
  'address.line': address?.line,
  'address.city': address?.city,
  'address.postal_code': address?.postalCode,
  'address.country': address?.country === home ? undefined : address?.country,
})

export const HolderFields = ({ filled }: { filled: Filled }): Html => (
  <>
    <AddressFields filled={filled} />
    <Input label="Phone (optional)" name="phone" filled={filled} />
    <Input label="Nationality (optional)" name="nationality" filled={filled} placeholder="Two letters" />
    <Input label="Place of birth (optional)" name="birth_place" filled={filled} />
    <Choice label="Identity document" name="document.type" filled={filled} choices={choicesOf('None', documentTypes)} />
    <Input label="Its number" name="document.number" filled={filled} />
    <Input label="Company’s registration number (optional)" name="registration_number" filled={filled} />
    <Input label="Company’s LEI (optional)" name="lei" filled={filled} />
  </>
)

/** What `HolderFields` sent, as the API takes it. `shown` is the document as the form showed it, which may be masked. */
export function holderOf(form: Form, shown?: HolderDetails['document']): object {
  const { phone = null, nationality = null, birth_place = null, registration_number = null, lei = null } = form
  const [type, number] = [form['document.type'], form['document.number']]
  const isAsShown = type === shown?.type && number === shown?.number
  const document = isAsShown ? {} : { document: type || (number && number !== shown?.number) ? { type, number } : null }
  return { address: addressOf(form), phone, nationality, birth_place, registration_number, lei, ...document }
}

export const holderForm = (details: HolderDetails, home: string): Form => ({
  ...addressForm(details.address, home),
  phone: details.phone,
  nationality: details.nationality,
  birth_place: details.birthPlace,
  'document.type': details.document?.type,
  'document.number': details.document?.number,
  registration_number: details.registrationNumber,
  lei: details.lei,
})
