import { erase } from '../../operations/erasures.ts'
import type { Services } from '../../operations/services.ts'
import { rolesTo } from '../permissions.ts'
import { erasureBody, erasureSchema } from '../schemas/erasures.ts'
import { route } from './route.ts'

export const erasureRoutes = (services: Pick<Services, 'db' | 'keyring' | 'market' | 'now' | 'settings'>) => [
  route({
    method: 'post',
    path: '/v1/erasures',
    name: 'createErasure',
    tag: 'Compliance',
    summary: 'Erase a recipient’s or a sender’s personal data',
    description:
      'It cannot be undone, and is safe to repeat. 409 `erasure_refused` says why not yet: a transfer is open, ' +
      'the legal retention period runs, or the account is frozen or holds money.',
    access: rolesTo.erase,
    body: erasureBody,
    status: 201,
    answer: erasureSchema,
    async handle({ caller, body }) {
      const { transfersErased, recipientsErased, drafts, at } = await erase(services, body, caller)
      return {
        account_id: body.account_id ?? null,
        transfers_erased: transfersErased,
        recipients_erased: recipientsErased,
        drafts_changed: drafts.changed,
        drafts_discarded: drafts.discarded,
        erased_at: at.toISOString(),
      }
    },
  }),
]
