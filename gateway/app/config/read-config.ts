import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Address, LocalAccount } from 'viem'
import { z } from 'zod'
import { isWellKnownAddress, networks } from '../../../chain/index.ts'
import type { Rail } from '../../../rails/index.ts'
import { dayMs } from '../../platform/calendar.ts'
import { summarize } from '../../platform/log.ts'
import { defaultPolicy, routesOf } from '../../saga/settings.ts'
import { type Environment, rpcUrls, serveVariables, tidy } from './environment.ts'
import { type Checked, check, refuseIfAny } from './faults.ts'
import { address, privateKey, usdcAmount } from './fields.ts'
import { railNameFaults } from './rails.ts'
import { type ConfigFile, configSchema, partnerName, type SandboxConfigFile, sandboxConfigSchema } from './schema.ts'

const namesTried = ['causeway.config.js', 'causeway.config.mjs']

/** The default export of `file`, or of the configuration in the working directory. It is not checked yet. */
export async function readConfigFile(file?: string): Promise<object> {
  const found = (file ? [file] : namesTried).find((name) => existsSync(name))
  if (!found) {
    const wanted = resolve(file ?? 'causeway.config.js')
    throw new Error(`There is no ${wanted}. Write one as docs/guides/production.md shows, or give --config FILE.`)
  }
  const exported = await import(pathToFileURL(resolve(found)).href).catch((error: unknown) => {
    throw new Error(`${found} could not be loaded. ${whyNot(found, error)}`)
  })
  // A loader that compiles the file to CommonJS wraps its exports once more.
  const config: unknown = exported.default?.__esModule ? exported.default.default : exported.default
  if (typeof config === 'object' && config !== null && !Array.isArray(config)) return config
  throw new Error(`${found} must export its settings: \`export default { chain, partners, corridors }\`.`)
}

/** A syntax error quotes the source, which may hold a provider's credentials. */
function whyNot(file: string, error: unknown): string {
  const { type, message } = summarize(error)
  // Run from a checkout, the file goes through tsx, which has a name of its own for a syntax error.
  if (type !== 'SyntaxError' && type !== 'TransformError') return message
  return /'export'|outside a module/.test(String(error))
    ? 'Its package.json says "type": "commonjs", so name it causeway.config.mjs.'
    : `It has a syntax error or a wrong import: \`node ${file}\` shows where.`
}

interface Common {
  file: ConfigFile
  usdc: Address
  operator: LocalAccount
}

export type ServeConfig = Common & { vault: Address; variables: z.output<typeof serveVariables> }
type DeployConfig = Common & { rpcUrls: string[]; deployer: LocalAccount; owner: Address; dailyLimit: bigint }

/**
 * The parts of a configuration that the rules between settings need. It accepts any file, so that those rules are
 * checked even when the file has other faults.
 */
const outlineSchema = z.object({
  chain: z.object({ id: z.unknown(), vault: z.unknown(), usdc: z.unknown() }).partial().catch({}),
  partners: z.record(z.string(), z.object({ address }).partial().catch({})).catch({}),
  corridors: z.record(z.string(), z.object({ partner: z.string() }).partial().catch({})).catch({}),
})

const published = 'It is one of Anvil’s default accounts, whose keys are published. Make a new key.'

export function checkServeConfig(input: object, environment: Environment): ServeConfig {
  const common = checkCommon(input, environment)
  const variables = check(serveVariables, tidy(environment))
  const noVault = outlineSchema.parse(input).chain.vault === undefined
  refuseIfAny([
    ...common.faults,
    ...(noVault ? ['chain.vault: It is not set. `causeway deploy` makes a vault and prints its address.'] : []),
    ...variables.faults,
  ])
  return { ...common.value, vault: common.value?.file.chain.vault, variables: variables.value } as ServeConfig
}

/** Whether an adapter is simulated, or is set to its provider's sandbox. */
const movesPlayMoney = (name: string, rail: Rail | 'simulated'): boolean =>
  rail === 'simulated' || rail.simulated === true || Boolean(rail.testRecipients?.(name))

export function checkSandboxConfig(input: object): SandboxConfigFile {
  const { value: file, faults } = check(sandboxConfigSchema, input)
  refuseIfAny([...faults, ...railNameFaults(input), ...retentionFaults(file)])
  refuseIfAny(
    Object.entries(file?.corridors ?? {}).flatMap(([name, corridor]) =>
      routesOf(corridor).flatMap(({ partner, rail }, index) => {
        const at = `corridors.${name}${index > 0 ? `.draining.${index - 1}` : ''}`
        const { error } = partnerName.safeParse(partner)
        if (error) return `${at}.partner: ${error.issues[0]?.message}`
        if (movesPlayMoney(name, rail)) return []
        return `${at}.rail: ${(rail as Rail).name} may move real money, and the sandbox has only play money. Give 'simulated', or set the adapter to its provider’s sandbox, where it has testRecipients.`
      }),
    ),
  )
  return file as SandboxConfigFile
}

export function checkDeployConfig(
  input: object,
  environment: Environment,
  { owner, dailyLimit }: { owner: string; dailyLimit: string },
): DeployConfig {
  const common = checkCommon(input, environment)
  const coldAddress = address
    .refine((value) => !isWellKnownAddress(value), published)
    .refine((value) => value !== common.value?.operator.address, 'It is the operator. Give a key that is kept offline.')
  const schema = z.object({
    RPC_URL: rpcUrls,
    DEPLOYER_PRIVATE_KEY: privateKey,
    '--owner': coldAddress,
    '--daily-limit': usdcAmount,
  })
  const { value, faults } = check(schema, { ...tidy(environment), '--owner': owner, '--daily-limit': dailyLimit })
  refuseIfAny([...common.faults, ...faults])
  const given = { rpcUrls: value?.RPC_URL, deployer: value?.DEPLOYER_PRIVATE_KEY, owner: value?.['--owner'] }
  return { ...common.value, ...given, dailyLimit: value?.['--daily-limit'] } as DeployConfig
}

function checkCommon(input: object, environment: Environment): Checked<Common> {
  const file = check(configSchema, input)
  const operator = checkOperator(input, environment)
  const faults = [
    ...file.faults,
    ...railNameFaults(input),
    ...faultsBetween(outlineSchema.parse(input)),
    ...retentionFaults(file.value),
    ...operator.faults,
  ]
  if (!file.value || !operator.value) return { faults }
  const usdc = file.value.chain.usdc ?? (networks[file.value.chain.id]?.usdc as Address)
  return { value: { file: file.value, usdc, operator: operator.value }, faults }
}

function checkOperator({ signer }: { signer?: LocalAccount }, environment: Environment): Checked<LocalAccount> {
  if (signer !== undefined) {
    return { value: signer, faults: isWellKnownAddress(String(signer?.address)) ? [`signer: ${published}`] : [] }
  }
  const key = privateKey.refine((account) => !isWellKnownAddress(account.address), published)
  const { value, faults } = check(z.object({ OPERATOR_PRIVATE_KEY: key }), tidy(environment))
  return { value: value?.OPERATOR_PRIVATE_KEY, faults }
}

function retentionFaults(file: SandboxConfigFile | undefined): string[] {
  const legalDays = file?.legalRetentionDays ?? defaultPolicy.legalRetentionMs / dayMs
  const isTooSoon = (file?.eraseAfterDays ?? legalDays) < legalDays
  return isTooSoon ? [`eraseAfterDays: Give at least legalRetentionDays, which is ${legalDays}.`] : []
}

function faultsBetween({ chain, partners, corridors }: z.output<typeof outlineSchema>): string[] {
  const faults: string[] = []
  if (typeof chain.id === 'number' && !networks[chain.id] && chain.usdc === undefined) {
    faults.push('chain.usdc: It is not set, and is known only for chain.id 8453 (Base) and 84532 (Base Sepolia).')
  }
  const names = Object.keys(partners)
  for (const [name, { address }] of Object.entries(partners)) {
    const first = names.find((other) => partners[other]?.address === address)
    if (address && first !== name) {
      faults.push(`partners.${name}.address: ${first} has it too, so their repayments could not be told apart.`)
    }
  }
  for (const [rail, { partner }] of Object.entries(corridors)) {
    if (partner !== undefined && names.length > 0 && !names.includes(partner)) {
      faults.push(`corridors.${rail}.partner: Give one of the partners: ${names.join(', ')}.`)
    }
  }
  return faults
}
