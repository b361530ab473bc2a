import { z } from 'zod'
import { type Route, route } from '../api/route.ts'
import { exportLedger, exportMediaTypes, exportQuery } from './export-ledger.ts'

export const exportRoutes: Route[] = [
  route({
    method: 'get',
    path: '/v1/ledger/export',
    name: 'exportLedger',
    tag: 'Books',
    summary: 'Download every journal, as CSV or as a journal that hledger reads',
    description: 'The file is streamed. If the export fails midway, the connection is cut.',
    access: 'staff',
    query: exportQuery,
    answer: z.string(),
    mediaTypes: exportMediaTypes,
    handle: ({ gateway, context, query }) => exportLedger(gateway, context, query),
  }),
]
