/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { type AuditFilter, listAuditLog } from '../../../records/audit.ts'
import { listKeys } from '../../../records/keys.ts'
import { exportAuditLog } from '../../export/export-audit-log.ts'
import { auditFilter } from '../../schemas/audit.ts'
import { spanOf } from '../../schemas/common.ts'
import type { ConsoleContext } from '../context.ts'
import { readQuery, timeField } from '../read-input.ts'
import { Badge, TimeField } from '../ui/blocks.tsx'
import { evidence } from '../ui/evidence.tsx'
import { Choice, filledIn, Input } from '../ui/fields.tsx'
import { listPage } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Text, Time } from '../ui/values.tsx'

function filterOf(context: ConsoleContext): AuditFilter {
  const filter = readQuery(context, { ...auditFilter.shape, from: timeField, until: timeField })
  return { ...filter, ...spanOf(filter) }
}

export const downloadAuditLog = (context: ConsoleContext): Response =>
  exportAuditLog(context.var.services, context, filterOf(context))

export async function auditLogPage(context: ConsoleContext): Promise<Response> {
  const { db } = context.var.services
  const filter = filterOf(context)
  const { rows, pager } = await paged(
    context,
    (range) => listAuditLog(db, filter, range),
    (entry) => entry.id,
  )
  const staffKeys = (await listKeys(db)).filter(({ id, accountId }) => !accountId || id === filter.key_id)
  const filled = filledIn(context.req.query())
  const form = (
    <form class="filters">
      <Choice
        label="Key"
        name="key_id"
        filled={filled}
        choices={[['', 'Any'], ...staffKeys.map(({ id, name }) => [id, name])]}
      />
      <Input label="Subject" name="subject" filled={filled} placeholder="An id" />
      <Input label="Action" name="action" filled={filled} placeholder="account.freeze" />
      <TimeField label="From (UTC)" name="from" value={filter.from} />
      <TimeField label="Until (UTC)" name="until" value={filter.until} />
      <button type="submit">Show</button>
      <a class="button quiet" href={`/console/audit-log/export${new URL(context.req.url).search}`}>
        Export CSV
      </a>
    </form>
  )
  return listPage(
    context,
    {
      section: 'Audit log',
      note: ['What keys have changed, newest first. ', <a href="/console/erasures">Erase personal data</a>],
      tabs: form,
    },
    <Table
      label="Changes"
      rows={rows}
      empty="No entry fits."
      columns={[
        ['Time', ({ at }) => <Time at={at} />],
        [
          'Key',
          ({ actor, keyId }) =>
            keyId ? (
              <a href={`?key_id=${keyId}`}>
                <Text of={actor} />
              </a>
            ) : (
              <Text of={actor} />
            ),
        ],
        ['Action', ({ action }) => <span class="id">{action}</span>],
        ['Subject', ({ subject }) => evidence(subject)],
        [
          'Reason and detail',
          ({ reason, redacted, detail }) =>
            (reason || redacted || detail) && (
              <div class="prose">
                {redacted ? <Badge tone="neutral">Redacted</Badge> : reason && <Text of={reason} />}
                {evidence(detail)}
              </div>
            ),
        ],
      ]}
    />,
    pager,
  )
}
