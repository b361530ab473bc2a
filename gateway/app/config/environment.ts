import { z } from 'zod'
import { checked } from './faults.ts'

export type Environment = Record<string, string | undefined>

const urlOf = (protocols: string[], message: string): z.ZodString =>
  z.string().refine((text) => URL.canParse(text) && protocols.includes(text.split('://')[0] ?? ''), message)

const httpUrl = urlOf(['http', 'https'], 'Give a URL that begins with https:// or http://.')

export const databaseUrl = urlOf(
  ['postgres', 'postgresql'],
  'Give a URL such as postgres://user:password@host/database, with any special character in the password percent-encoded.',
)

export const rpcUrls = z
  .string()
  .transform((text) => text.split(',').flatMap((url) => url.trim() || []))
  .refine(
    (urls) => urls.length > 0 && urls.every((url) => httpUrl.safeParse(url).success),
    'Give one or more URLs that begin with https:// or http://, separated by commas.',
  )

const secretsKeys = z
  .string('It is not set. Make one with `openssl rand -hex 32`, and keep it: it encrypts the secrets in the database.')
  .transform((text) => text.split(',').flatMap((key) => key.trim().replace(/^0x/, '') || []))
  .refine(
    (keys) => keys.length > 0 && keys.every((key) => /^[0-9a-f]{64}$/i.test(key)),
    'Give 64 hex digits, as from `openssl rand -hex 32`. Older keys follow after commas.',
  )

export const serveVariables = z.object({
  DATABASE_URL: databaseUrl,
  RPC_URL: rpcUrls,
  SECRETS_KEY: secretsKeys,
  RATES_URL: httpUrl.optional(),
  PUBLIC_URL: httpUrl.transform((url) => url.replace(/\/+$/, '')).optional(),
  HOST: z.string().default('127.0.0.1'),
  PORT: z
    .string()
    .refine((text) => /^\d+$/.test(text) && Number(text) <= 65_535, 'Give a whole number from 0 to 65535.')
    .transform(Number)
    .default(4000),
  LOG_LEVEL: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent']))
    .default('info'),
})

/** Secret files end in a newline, `docker --env-file` keeps quotes, and an empty variable is one that is not set. */
export function tidy(environment: Environment): Environment {
  const tidied = (value = ''): string | undefined => value.trim().replace(/^(["'])(.*)\1$/, '$2') || undefined
  return Object.fromEntries(Object.entries(environment).map(([name, value]) => [name, tidied(value)]))
}

export const readDatabaseUrl = (environment: Environment): string =>
  checked(serveVariables.pick({ DATABASE_URL: true }), tidy(environment)).DATABASE_URL

export const readSecretsKeys = (environment: Environment): string[] =>
  checked(serveVariables.pick({ SECRETS_KEY: true }), tidy(environment)).SECRETS_KEY
