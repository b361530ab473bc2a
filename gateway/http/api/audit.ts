import { z } from '@hono/zod-openapi'
import type { Services } from '../../operations/services.ts'
import { listAuditLog } from '../../records/audit.ts'
import { exportAuditLog } from '../export/export-audit-log.ts'
import { rolesTo } from '../permissions.ts'
import { auditEntryJson, auditEntrySchema, auditFilter } from '../schemas/audit.ts'
import { pageOf, pageQuery, pageSchema } from '../schemas/common.ts'
import { route } from './route.ts'

const common = { method: 'get', tag: 'Compliance', access: rolesTo.readAuditLog } as const

export const auditRoutes = (services: Pick<Services, 'db' | 'log' | 'now'>) => [
  route({
    ...common,
    path: '/v1/audit-log',
    name: 'listAuditLog',
    summary: 'List what keys have changed, newest first',
    query: auditFilter.extend(pageQuery),
    answer: pageSchema(auditEntrySchema),
    handle: ({ query }) =>
      pageOf(
        query,
        (page) => listAuditLog(services.db, query, page),
        (entry) => entry.id,
        auditEntryJson,
      ),
  }),
  route({
    ...common,
    path: '/v1/audit-log/export',
    name: 'exportAuditLog',
    summary: 'Download the audit log as CSV, newest first',
    description: 'The file is streamed. If the export fails midway, the connection is cut.',
    query: auditFilter,
    answer: z.string(),
    mediaTypes: ['text/csv'],
    handle: async ({ context, query }) => exportAuditLog(services, context, query),
  }),
]
