import { z } from '@hono/zod-openapi'
import { createRegistry, type ShippedFieldName } from '../../../rails/index.ts'
import { type Recipient, withExtras } from '../../records/transfers/transfer.ts'
import { birthDate, partyType, text, words } from './common.ts'
import { addressBody, addressJson, addressSchema } from './details.ts'

/** Editors complete the shipped rails' fields, and any other is taken too. */
export type RailFields = { [Name in ShippedFieldName]?: string } & Record<string, string | undefined>

/** In a request, the fields that are not named must leave room for an `address`, which is no string. */
type GivenRailFields = { [Name in ShippedFieldName]?: string } & Record<string, string | object | null | undefined>

const fieldsMax = 40

/** The rail's own rules check the rest, and can say exactly what is wrong. */
const railField = z
  .string({
    error: ({ input }) =>
      typeof input === 'number' ? 'Give it as a string: a JSON number loses leading zeros.' : undefined,
  })
  .pipe(text(255))
  .optional()

/** Named so that a client which is generated from OpenAPI has them. */
const shippedFields = Object.fromEntries(createRegistry().fields.map(({ name }) => [name, railField]))

/** An object with these fields of its own, and those of its rail, which only the configuration knows. */
export function withRailFields<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>> & RailFields, z.input<z.ZodObject<Shape>> & GivenRailFields> {
  const isSmall = (fields: object): boolean =>
    Object.keys(fields).length <= fieldsMax && Object.keys(fields).every((name) => name.length <= 60)
  const schema: z.ZodType = z
    .object({ ...shape, ...shippedFields })
    .catchall(railField)
    .refine(isSmall, 'It has fields that no rail has. Remove them.')
  return schema.openapi({
    description:
      'It also has its rail’s `recipient_fields`, and any of its `optional_fields`, as `GET /v1/rails` lists them.',
  }) as ReturnType<typeof withRailFields<Shape>>
}

export const recipientFields = {
  name: words(200),
  type: partyType.optional(),
  birth_date: birthDate.optional(),
  address: addressBody.nullish(),
}

export const recipientBody = withRailFields(recipientFields)

export const recipientShape = {
  name: z.string(),
  type: partyType.optional(),
  birth_date: z.string().optional(),
  country: z.string(),
  address: addressSchema.optional(),
}

export const recipientSchema = withRailFields(recipientShape)

export const recipientJson = (recipient: Recipient): z.output<typeof recipientSchema> =>
  ({
    name: recipient.name,
    type: recipient.type,
    birth_date: recipient.birthDate,
    country: recipient.country,
    address: recipient.address && addressJson(recipient.address),
    ...withExtras(recipient),
  }) as z.output<typeof recipientSchema>
