/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { z } from 'zod'
import type { RailName, RailRegistry } from '../../../../rails/index.ts'
import { offeredRail, pause, type RailStatus, resume } from '../../../operations/rails.ts'
import type { Services } from '../../../operations/services.ts'
import type { Problem } from '../../../platform/problem.ts'
import { downtimeOf, type PauseScope, pauseOf, readBlockers, shortfallOf } from '../../../records/blockers.ts'
import type { CommitServices } from '../../../saga/commit.ts'
import type { Provider } from '../../../saga/providers.ts'
import { offeredRails, type Settings } from '../../../saga/settings.ts'
import { mayChange } from '../../access.ts'
import { requirementsJson } from '../../api/rails.ts'
import { rolesTo } from '../../permissions.ts'
import { validate } from '../../read-request.ts'
import { reasonBody } from '../../schemas/common.ts'
import type { ConsoleContext } from '../context.ts'
import type { Form } from '../read-input.ts'
import { type Flash, submit } from '../submit.ts'
import { Badge, Card, Heading, Notice } from '../ui/blocks.tsx'
import { filledIn, ReasonField, refusalNotice } from '../ui/fields.tsx'
import { inWords } from '../ui/html.ts'
import { page } from '../ui/page.tsx'
import { byCountry, countryOf, RailChoice } from '../ui/rails.tsx'
import { Table } from '../ui/table.tsx'
import { Amount, Text, Time } from '../ui/values.tsx'

const tones = { up: 'good', down: 'bad', paused: 'warn' } as const

const switchForm = reasonBody.extend({ scope: z.string(), action: z.enum(['pause', 'resume']) })

const titleIn = (rails: RailRegistry, scope: PauseScope): string =>
  scope === 'all' ? 'Every rail' : rails.titleOf(scope)

function needsOf(rail: RailName, settings: Settings): string {
  const { requires, requires_when: conditional } = requirementsJson(rail, settings)
  const sometimes = new Set(conditional.flatMap(({ details }) => details).filter((each) => !requires.includes(each)))
  const listed = (details: string[]): string => details.join(', ').replaceAll(/[._]/g, ' ')
  return [listed(requires), sometimes.size > 0 && `for some payments, ${listed([...sometimes])}`]
    .filter(Boolean)
    .join('; ')
}

export async function railsPage(
  context: ConsoleContext,
  { providers, market }: Pick<Services, 'providers' | 'market'>,
  form: Form = {},
  problem?: Problem,
): Promise<Response> {
  const { db, settings } = context.var.services
  const [blockers, offer] = await Promise.all([readBlockers(db), market.offer()])
  const offered = offeredRails(settings)
  const titleOf = (scope: PauseScope): string => titleIn(settings.rails, scope)
  const statusOf = ({ rail, name }: Provider): RailStatus =>
    pauseOf(blockers, rail) ? 'paused' : downtimeOf(blockers, rail, name) ? 'down' : 'up'
  const filled = filledIn({ scope: offered[0]?.name, ...form }, problem)

  return page(
    context,
    { title: 'Rails', section: 'Rails', status: problem?.status },
    <>
      <Heading title="Rails" note="Who pays on each rail, and whether it is paying" />
      {refusalNotice('Nothing was changed.', problem)}
      {blockers.pauses.map(({ scope, reason, since }) => (
        <Notice tone="warn" title={`${titleOf(scope)} is paused.`}>
          <Text of={reason} /> (<Time at={new Date(since)} />)
        </Notice>
      ))}
      <div class="card">
        <Table
          label="Providers"
          rows={byCountry(offered).flatMap(([, some]) =>
            some.flatMap((rules) => providers.all.filter(({ rail }) => rail === rules.name)),
          )}
          columns={[
            ['Country', ({ rules }) => countryOf(rules)],
            ['Rail', ({ rail }) => titleOf(rail)],
            ['Provider', ({ name, isCurrent }) => (isCurrent ? name : `${name} (draining)`)],
            ['Partner', ({ partner }) => partner],
            ['Status', (provider) => <Badge tone={tones[statusOf(provider)]}>{inWords(statusOf(provider))}</Badge>],
            [
              'Operators',
              ({ rail, isCurrent }) =>
                isCurrent &&
                offer
                  .operatorsOf(rail)
                  .map(({ title, status }) =>
                    status && status !== 'up' ? `${title} (${inWords(status).toLowerCase()})` : title,
                  )
                  .join(', '),
            ],
            ['Needs', ({ rail, isCurrent }) => isCurrent && needsOf(rail, settings)],
            [
              'Down since',
              ({ rail, name }) => {
                const outage = downtimeOf(blockers, rail, name)
                return outage && [<Time at={new Date(outage.since)} />, `, ${inWords(outage.cause).toLowerCase()}`]
              },
            ],
            [
              'Float too low for',
              ({ rules, name }) => {
                const shortfall = shortfallOf(blockers, rules, name)
                return shortfall && [<Amount of={shortfall} />, ' or more']
              },
            ],
          ]}
        />
      </div>
      {mayChange(context.var.caller, rolesTo.pauseRails) && (
        <Card title="Pause or resume" aside="Paused transfers wait, and can be cancelled">
          <form class="form" method="post">
            <RailChoice name="scope" rails={offered} filled={filled} others={[['all', titleOf('all')]]} />
            <fieldset>
              <legend>What should happen?</legend>
              {switchForm.shape.action.options.map((action) => (
                <label class="choice">
                  <input type="radio" name="action" value={action} checked={form.action === action} required />
                  {inWords(action)}
                </label>
              ))}
            </fieldset>
            <ReasonField filled={filled} />
            <button type="submit">Pause or resume it</button>
          </form>
        </Card>
      )}
    </>,
  )
}

export async function switchRails(
  context: ConsoleContext,
  services: CommitServices & Pick<Services, 'market' | 'providers'>,
): Promise<Response> {
  const titleOf = (scope: PauseScope): string => titleIn(services.settings.rails, scope)
  async function act(form: Form): Promise<Flash> {
    const { scope: named, action, reason } = validate(switchForm, form)
    const scope = named === 'all' ? named : offeredRail(named, services.settings)
    const [to, title] = ['/console/rails', titleOf(scope)]
    if (action === 'pause') {
      const isNew = await pause(services, scope, reason, context.var.caller)
      return { to, title: `${title} ${isNew ? 'is now paused' : 'was paused already'}.`, fellShort: !isNew }
    }
    const lifted = await resume(services, scope, reason, context.var.caller)
    const holding = (await readBlockers(services.db)).pauses.filter((each) => scope === 'all' || each.scope === 'all')
    const own = holding.map((each) => titleOf(each.scope)).join(', ')
    const held =
      scope === 'all'
        ? `Still paused, each by a pause of its own: ${own}.`
        : `${title} stays paused until you resume Every rail.`
    const said = { pause: `The pause on ${title} is lifted.`, outage: `${title} is marked as up again.` }
    return {
      to,
      title: lifted
        ? said[lifted]
        : `Nothing was changed: there was no pause on ${title}${holding.length > 0 ? ' itself' : ''}.`,
      detail: holding.length > 0 ? held : undefined,
      fellShort: !lifted || holding.length > 0,
    }
  }
  return submit(context, act, (form, problem) => railsPage(context, services, form, problem))
}
