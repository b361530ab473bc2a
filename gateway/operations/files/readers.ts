import { readPayroll } from '../../payroll/read-payroll.ts'
import type { Isolate } from '../../platform/isolate.ts'
import { readList } from '../../screening/read-list.ts'
import { readStatements } from './read-statements.ts'

/** What reads the files that people bring. Each gives a result of bounded size, whatever the file. */
export const fileReaders = { payroll: readPayroll, statements: readStatements, list: readList }

/** Runs a reader outside the gateway's process, so that no file can end it. */
export type ReadFile = Isolate<typeof fileReaders>
