/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { RailRules } from '../../../../rails/index.ts'
import { knownRail } from '../../../operations/known-rails.ts'
import type { Services } from '../../../operations/services.ts'
import type { Problem } from '../../../platform/problem.ts'
import { mayChange } from '../../access.ts'
import { checkName, nameCheckBody } from '../../api/names.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { railName } from '../../schemas/common.ts'
import type { ConsoleContext } from '../context.ts'
import { type Form, readQuery } from '../read-input.ts'
import { submit } from '../submit.ts'
import { Heading, Notice, Switch } from '../ui/blocks.tsx'
import { filledIn, Input, refusalNotice } from '../ui/fields.tsx'
import { page } from '../ui/page.tsx'

type NameServices = Pick<Services, 'providers' | 'settings'>

const verdicts = {
  match: ['good', 'The name matches.'],
  mismatch: ['bad', 'The account is held in another name.'],
  no_account: ['bad', 'The bank knows no such account.'],
  unchecked: ['warn', 'The provider gave no answer. Try again.'],
} as const

const railsWithLookup = ({ providers }: NameServices): RailRules[] =>
  providers.all.filter(({ isCurrent, adapter }) => isCurrent && adapter.lookUpName).map(({ rules }) => rules)

function railOf(context: ConsoleContext, services: NameServices): RailRules | undefined {
  const { rail } = readQuery(context, { rail: railName.optional() })
  return rail === undefined ? railsWithLookup(services)[0] : knownRail(rail, services.settings)
}

export async function submitNameCheck(context: ConsoleContext, services: NameServices): Promise<Response> {
  async function lookUp(form: Form): Promise<Response> {
    const { result, held_name: held } = await checkName(
      services,
      validate(nameCheckBody, { rail: railOf(context, services)?.name, recipient: form }),
    )
    const [tone, title] = verdicts[result]
    const notice = (
      <Notice tone={tone} title={title}>
        {held && `Its holder is ${held}.`}
      </Notice>
    )
    return nameCheckPage(context, services, form, notice)
  }
  return submit(context, lookUp, (form, problem) =>
    nameCheckPage(context, services, form, refusalNotice('Nothing was looked up.', problem), problem),
  )
}

export function nameCheckPage(
  context: ConsoleContext,
  services: NameServices,
  form: Form = {},
  notice?: Child,
  problem?: Problem,
): Response | Promise<Response> {
  const rail = railOf(context, services)
  const fields = rail ? [{ name: 'name', label: 'Full name' }, ...rail.recipientFields] : []
  return page(
    context,
    { title: 'Check a name', section: 'Names', status: problem?.status },
    <>
      <Heading title="Check a name" note="Asks the provider who holds an account. No money moves." />
      {notice}
      {!rail && <p>None of the configured providers can look a name up.</p>}
      {rail && mayChange(context.var.caller, rolesTo.checkName) && (
        <>
          <Switch
            name="rail"
            value={rail.name}
            choices={railsWithLookup(services).map(({ name, title }) => [name, title])}
          />
          <form class="card form" method="post">
            {fields.map(({ name, label }) => (
              <Input label={label} name={name} filled={filledIn(form, problem)} required />
            ))}
            <div>
              <button type="submit">Check the name</button>
            </div>
          </form>
        </>
      )}
    </>,
  )
}
