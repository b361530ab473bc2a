import { stringify } from 'csv-stringify/sync'
import type { Context } from 'hono'
import type { Services } from '../../operations/services.ts'
import type { Database } from '../../platform/database.ts'
import { type AuditEntry, type AuditFilter, listAuditLog } from '../../records/audit.ts'
import { auditEntryJson } from '../schemas/audit.ts'
import { asText } from './csv.ts'
import { download } from './download.ts'

const pageSize = 1_000

function rowOf(entry: AuditEntry): string[] {
  const { id, at, actor, key_id, action, subject, reason, detail, redacted } = auditEntryJson(entry)
  const detailText = detail === null ? null : JSON.stringify(detail)
  return [id, at, actor, key_id, action, subject, reason, detailText, String(redacted)].map(asText)
}

async function* csv(db: Database, filter: AuditFilter): AsyncGenerator<string> {
  yield 'id,at,actor,key_id,action,subject,reason,detail,redacted\n'
  let page = await listAuditLog(db, filter, { limit: pageSize })
  while (page.length > 0) {
    yield stringify(page.map(rowOf), { quoted_match: /[\r\t;]/ })
    page = await listAuditLog(db, filter, { before: page.at(-1)?.id, limit: pageSize })
  }
}

export const exportAuditLog = (
  services: Pick<Services, 'db' | 'log' | 'now'>,
  context: Context,
  filter: AuditFilter,
): Response =>
  download(services, context, { name: 'audit-log', mediaType: 'text/csv', extension: 'csv' }, csv(services.db, filter))
