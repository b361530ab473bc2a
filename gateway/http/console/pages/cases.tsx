/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { caseId, listCases } from '../../../records/cases.ts'
import { casesHiddenFrom, mayRead } from '../../access.ts'
import { caseStatus } from '../../shapes/cases.ts'
import { readQuery } from '../read-input.ts'
import { Switch } from '../ui/blocks.tsx'
import { inWords } from '../ui/html.ts'
import { listPage } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { age, Link } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'

export async function casesPage(visit: Visit): Promise<Response> {
  const { db, now } = visit.var.services
  const { status } = readQuery(visit, { status: caseStatus.default('open') })
  const { rows, pager } = await paged(
    visit,
    (range) => listCases(db, { status, exceptKinds: casesHiddenFrom(visit.var.caller) }, range),
    (item) => item.id,
  )
  const filter = (
    <Switch name="status" value={status} choices={caseStatus.options.map((each) => [each, inWords(each)])} />
  )
  const reviews = mayRead(visit.var.caller, 'compliance') && <a href="/console/reviews">Decide many reviews</a>
  return listPage(
    visit,
    { section: 'Cases', note: 'What the gateway will not decide by itself', tabs: [reviews, filter] },
    <Table
      label="Table of cases"
      rows={rows}
      empty={status === 'open' ? 'Nothing needs a decision.' : 'No case has been resolved yet.'}
      columns={[
        ['Case', (item) => <Link to="case" id={caseId(item)} />],
        ['Kind', ({ kind }) => inWords(kind), 'wide'],
        ['Summary', ({ summary }) => <p class="prose">{summary}</p>],
        ['Transfer', ({ transferId }) => transferId && <Link to="transfer" id={transferId} />, 'wide'],
        ['Opened', ({ createdAt }) => `${age(createdAt, now())} ago`, 'number wide'],
      ]}
    />,
    pager,
  )
}
