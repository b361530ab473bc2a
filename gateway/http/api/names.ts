import { z } from '@hono/zod-openapi'
import { knownRail } from '../../operations/known-rails.ts'
import { lookUpNames, type NameCheck } from '../../operations/names.ts'
import { checkRecipient } from '../../operations/recipients.ts'
import type { Services } from '../../operations/services.ts'
import { nameCheckResults } from '../../records/recipients.ts'
import { withExtras } from '../../records/transfers/transfer.ts'
import { rolesTo } from '../permissions.ts'
import { railName } from '../schemas/common.ts'
import { recipientBody } from '../schemas/recipients.ts'
import { route } from './route.ts'

export const nameCheckBody = z.strictObject({ rail: railName, recipient: recipientBody })

export const nameCheckSchema = z
  .object({
    result: z.enum(nameCheckResults).openapi({
      description: '`unchecked` where the rail’s provider cannot look a name up, or gave no answer in time.',
    }),
    held_name: z.string().nullable().openapi({ description: 'The name in which the account is held.' }),
  })
  .openapi('NameCheck')

export async function checkName(
  services: Pick<Services, 'providers' | 'settings'>,
  { rail, recipient }: z.output<typeof nameCheckBody>,
): Promise<z.infer<typeof nameCheckSchema>> {
  const { settings } = services
  const checked = checkRecipient(settings.rails, knownRail(rail, settings).name, recipient)
  const [{ result, heldName }] = (await lookUpNames(services, [
    { rail, name: checked.name, account: withExtras(checked) },
  ])) as [NameCheck]
  return { result, held_name: heldName }
}

export const nameRoutes = (services: Pick<Services, 'providers' | 'settings'>) => [
  route({
    method: 'post',
    path: '/v1/name-checks',
    name: 'checkName',
    tag: 'Transfers',
    summary: 'Ask who holds a recipient’s account, before sending',
    description:
      'It stores nothing and moves no money. Show a mismatch to the sender: a transfer is not refused for one.',
    access: rolesTo.checkName,
    body: nameCheckBody,
    answer: nameCheckSchema,
    unqueued: true,
    handle: ({ body }) => checkName(services, body),
  }),
]
