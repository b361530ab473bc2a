import { DrizzleQueryError } from 'drizzle-orm'
import { type DestinationStream, type LevelWithSilent, type Logger, pino } from 'pino'

interface ErrorSummary {
  type: string
  message: string
  code?: string
  at?: string
}

/** An error without what it quotes: a failed query carries its parameters, and a failed request its URL. */
export function summarize(thrown: unknown): ErrorSummary {
  const error = thrown instanceof DrizzleQueryError ? thrown.cause : thrown
  if (!(error instanceof Error)) {
    // pg-boss hands on plain copies of errors, whose message may be a failed query's.
    const code = typeof error === 'object' && error && 'code' in error ? String(error.code) : undefined
    return { type: typeof error, message: 'Something other than an Error was thrown.', code }
  }
  const code = 'code' in error ? String(error.code) : undefined
  // Postgres quotes the value in a data exception, and so does JSON.parse.
  const quotesData = code?.startsWith('22') || error instanceof SyntaxError
  const firstLine = error.message
    .split('\n', 1)
    .join()
    .replace(/\w+:\/\/\S+/g, '[url]')
  const frames = (thrown as Error).stack?.split('\n').filter((line) => /^ {4}at .*:\d+:\d+\)?$/.test(line))
  const at = frames?.find((line) => !/node_modules\/(?!causeway)|node:/.test(line))?.trim()
  return { type: error.name, message: quotesData ? 'A value could not be read.' : firstLine, code, at }
}

/** JSON lines. Give an error as `{ error }`, and only its summary is written. */
export const createLog = (level: LevelWithSilent, destination?: DestinationStream): Logger =>
  pino(
    {
      level,
      base: { pid: process.pid },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label: string): object => ({ level: label }) },
      serializers: { error: summarize },
    },
    destination,
  )
