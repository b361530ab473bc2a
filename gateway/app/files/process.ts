// The process that read-file.ts starts.
import { fileReaders } from '../../operations/files/readers.ts'
import { serveTasks } from '../../platform/isolate.ts'

serveTasks(fileReaders)
