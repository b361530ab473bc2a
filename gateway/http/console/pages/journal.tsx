/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import { type Journal, journalsOf } from '../../../../ledger/index.ts'
import type { Database } from '../../../platform/database.ts'
import { idsOfSequences } from '../../../records/transfers/store.ts'
import { journalId } from '../../schemas/journals.ts'
import type { ConsoleContext } from '../context.ts'
import { Card, Heading } from '../ui/blocks.tsx'
import { evidence } from '../ui/evidence.tsx'
import { customerNamesOf, Journals } from '../ui/journals.tsx'
import { page } from '../ui/page.tsx'
import { repaidCard } from '../ui/repayments.tsx'
import { missing } from './error.tsx'

export async function findJournal(db: Database, id: string): Promise<Journal | undefined> {
  const [, number] = /^jr_(\d{1,15})$/.exec(id) ?? []
  return number ? (await journalsOf(db, { ids: [Number(number)] }))[0] : undefined
}

export async function journalPage(context: ConsoleContext): Promise<Response> {
  const { db } = context.var.services
  const journal = await findJournal(db, context.req.param('id') ?? '')
  if (!journal) throw missing('journal')
  const { id, subject, reverses, memo } = journal
  const original = reverses === null ? [] : await journalsOf(db, { ids: [reverses] })
  const about = subject === null ? memo : (await idsOfSequences(db, [subject])).get(subject)
  // An adjustment's memo is its id and then its reason.
  const source = memo?.split(' ')[0]
  return page(
    context,
    { title: journalId(id), section: 'Ledger' },
    <>
      <Heading title={`Journal ${journalId(id)}`} note={evidence(about)} />
      <Card title="Entries">
        <Journals journals={[...original, journal]} customerNames={await customerNamesOf(db, journal.entries)} />
      </Card>
      {source && (await repaidCard(context, source))}
    </>,
  )
}
