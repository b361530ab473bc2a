/** @jsxRuntime automatic @jsxImportSource hono/jsx */

import type { Child } from 'hono/jsx'
import type { Problem } from '../../../platform/problem.ts'
import type { ConsoleContext } from '../context.ts'
import { Heading, Tabs } from './blocks.tsx'
import { refusalNotice } from './fields.tsx'
import { page } from './page.tsx'

const tabs = {
  Profit: '/console/profit',
  'Balance sheet': '/console/balance-sheet',
  Safeguarding: '/console/safeguarding',
  Bank: '/console/bank',
  Treasury: '/console/treasury',
  Adjustments: '/console/adjustments',
  Close: '/console/periods',
}

interface BooksOptions {
  title: keyof typeof tabs
  note: Child
  filters?: Child
  /** Why the form that was just sent was refused. */
  problem?: Problem
}

/** A page of the accountant's section. */
export const booksPage = (
  context: ConsoleContext,
  { title, note, filters, problem }: BooksOptions,
  ...content: Child[]
): Response =>
  page(context, { title, section: 'Books', status: problem?.status }, [
    <Tabs
      label="Books"
      tabs={Object.entries(tabs).map(([text, href]) => ({ text, href, isCurrent: text === title }))}
    />,
    <Heading title={title} note={note}>
      {filters}
    </Heading>,
    refusalNotice('Nothing was booked.', problem),
    ...content,
  ])
