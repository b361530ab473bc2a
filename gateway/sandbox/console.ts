import type { ConsoleOptions } from '../console/index.ts'

export const sandboxConsole: ConsoleOptions = {}
