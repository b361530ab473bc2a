/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { type AuditFilter, listAuditLog } from '../../../records/audit.ts'
import { listKeys } from '../../../records/keys.ts'
import { exportAuditLog } from '../../export/export-audit-log.ts'
import { auditFilter } from '../../shapes/audit.ts'
import { spanOf } from '../../shapes/common.ts'
import { readQuery, timeField } from '../read-input.ts'
import { Badge, TimeField } from '../ui/blocks.tsx'
import { evidence } from '../ui/evidence.tsx'
import { listPage } from '../ui/page.tsx'
import { paged, Table } from '../ui/table.tsx'
import { Text, Time } from '../ui/values.tsx'
import type { Visit } from '../visit.ts'

function filterOf(visit: Visit): AuditFilter {
  const filter = readQuery(visit, { ...auditFilter.shape, from: timeField, until: timeField })
  return { ...filter, ...spanOf(filter) }
}

export const downloadAuditLog = (visit: Visit): Response => exportAuditLog(visit.var.services, visit, filterOf(visit))

export async function auditLogPage(visit: Visit): Promise<Response> {
  const { db } = visit.var.services
  const filter = filterOf(visit)
  const { rows, pager } = await paged(
    visit,
    (range) => listAuditLog(db, filter, range),
    (entry) => entry.id,
  )
  const staffKeys = (await listKeys(db)).filter(({ id, accountId }) => !accountId || id === filter.key_id)
  const form = (
    <form class="filters">
      <label>
        Key
        <select name="key_id">
          <option value="">Any</option>
          {staffKeys.map(({ id, name }) => (
            <option value={id} selected={id === filter.key_id}>
              {name}
            </option>
          ))}
        </select>
      </label>
      <label>
        Subject
        <input name="subject" value={filter.subject} placeholder="An id" />
      </label>
      <label>
        Action
        <input name="action" value={filter.action} placeholder="account.freeze" />
      </label>
      <TimeField label="From (UTC)" name="from" value={filter.from} />
      <TimeField label="Until (UTC)" name="until" value={filter.until} />
      <button type="submit">Show</button>
      <a class="button quiet" href={`/console/audit-log/export${new URL(visit.req.url).search}`}>
        Export CSV
      </a>
      <a class="button quiet" href="/console/erasures">
        Erase personal data
      </a>
    </form>
  )
  return listPage(
    visit,
    { section: 'Audit log', note: 'What keys have changed, newest first', tabs: form },
    <Table
      layout="labelled"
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
          'Reason',
          ({ reason, redacted }) =>
            redacted ? <Badge tone="neutral">Redacted</Badge> : reason && <Text of={reason} />,
        ],
        [
          'Detail',
          ({ detail }) =>
            detail && (
              <details>
                <summary>Show</summary>
                {evidence(detail)}
              </details>
            ),
        ],
      ]}
    />,
    pager,
  )
}
