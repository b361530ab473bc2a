/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { listAuditLog } from '../../../records/audit.ts'
import { evidence } from '../ui/evidence.tsx'
import { listPage } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Text, Time } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'

export async function auditLogPage(visit: Visit): Promise<Response> {
  const { rows, pager } = await paged(
    visit,
    (range) => listAuditLog(visit.var.services.db, range),
    (entry) => entry.id,
  )
  return listPage(
    visit,
    { section: 'Audit log', note: 'What operators have done, newest first' },
    <Table
      label="Operators’ actions"
      rows={rows}
      empty="No operator has done anything yet."
      columns={[
        ['Time', ({ at }) => <Time at={at} />],
        ['Operator', ({ actor }) => <Text of={actor} />],
        ['Action', ({ action }) => <span class="id">{action}</span>],
        ['Subject', ({ subject }) => evidence(subject)],
        ['Reason', ({ reason }) => reason && <Text of={reason} />],
      ]}
    />,
    pager,
  )
}
