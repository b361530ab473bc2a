// A process of the pool. Every function that is given to `pool.run` is listed here, with the module that exports it.
import { serveTasks } from '../../platform/pool.ts'

serveTasks({
  readDraftFile: () => import('../../operations/drafts/read-file.ts'),
  readStatements: () => import('../../operations/files/read-statements.ts'),
  decideMatches: () => import('../../operations/bank/match.ts'),
  readCheckedList: () => import('../../screening/read-list.ts'),
  readListBody: () => import('../../http/api/read-list-body.ts'),
  indexStoredLists: () => import('../../screening/matching/build.ts'),
  readBatchBody: () => import('../../http/api/read-batch-body.ts'),
})
