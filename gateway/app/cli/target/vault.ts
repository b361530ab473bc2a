import { join } from 'node:path'
import { type Address, type LocalAccount, zeroAddress } from 'viem'
import { z } from 'zod'
import {
  isWellKnownAddress,
  type OwnerAction,
  prepareOwnerCall,
  readLocalVault,
  readVault,
  sendOwnerCall,
  type VaultSite,
  type VaultState,
} from '../../../../chain/index.ts'
import { formatMoney, money, moneyJson } from '../../../../ledger/index.ts'
import { rpcUrls, tidy } from '../../config/environment.ts'
import { checked } from '../../config/faults.ts'
import { address, privateKey, usdcAmount } from '../../config/fields.ts'
import { readConfigFile } from '../../config/read-config.ts'
import { configSchema } from '../../config/schema.ts'
import { lockFolder, readNote } from '../../sandbox/folder.ts'

export interface VaultOptions {
  config?: string
  dataDir?: string
  json?: true
  print?: true
  delist?: true
  to?: string
}

interface Target extends VaultSite {
  signer?: LocalAccount
}

async function configuredTarget(config: string | undefined): Promise<Target> {
  const { chain, partners } = checked(configSchema, await readConfigFile(config))
  if (!chain.vault)
    throw new Error('chain.vault: It is not set. `causeway deploy` makes a vault and prints its address.')
  const variables = checked(z.object({ RPC_URL: rpcUrls, OWNER_PRIVATE_KEY: privateKey.optional() }), tidy(process.env))
  return {
    rpcUrls: variables.RPC_URL,
    chainId: chain.id,
    vault: chain.vault,
    partners: Object.fromEntries(Object.entries(partners).map(([name, partner]) => [name, partner.address])),
    signer: variables.OWNER_PRIVATE_KEY,
  }
}

/** A sandbox's chain exists only while it runs, and its port may since have gone to something else. */
function sandboxTarget(dataDir: string): Target {
  const rpcUrl = dataDir && readNote(dataDir)?.rpcUrl
  const found = rpcUrl ? readLocalVault(join(dataDir, 'chain'), rpcUrl) : undefined
  const unlock = found && lockFolder(dataDir)
  if (found && !unlock) return { ...found, signer: found.owner }
  unlock?.()
  throw new Error(`No sandbox is running on "${dataDir}". Start it with \`causeway dev\`.`)
}

const targetOf = async ({ dataDir, config }: VaultOptions): Promise<Target> =>
  dataDir === undefined ? configuredTarget(config) : sandboxTarget(dataDir)

const usdc = (amount: bigint): string => formatMoney(money(amount, 'USDC'))

export async function status(options: VaultOptions): Promise<string> {
  const target = await targetOf(options)
  const state = await readVault(target)
  const { owner, pendingOwner, operator, isPaused, limit, partners } = state
  if (options.json) {
    return JSON.stringify({
      vault: target.vault,
      chain_id: target.chainId,
      paused: isPaused,
      balance: moneyJson(money(state.usdc, 'USDC')),
      daily_limit: limit && moneyJson(money(limit.daily, 'USDC')),
      left_today: limit && moneyJson(money(limit.leftToday, 'USDC')),
      owner,
      pending_owner: pendingOwner,
      operator,
      operator_gas: moneyJson(money(state.operatorWei, 'ETH')),
      sequence_ceiling: Number(state.sequenceCeiling),
      partners: partners.map(({ name, address, isListed }) => ({ name, address, listed: isListed })),
    })
  }
  const rows: [string, string][] = [
    ['Vault', `${target.vault} on chain ${target.chainId}, ${isPaused ? 'PAUSED' : 'not paused'}`],
    ['Holds', usdc(state.usdc)],
    [
      'Daily limit',
      limit
        ? `${usdc(limit.daily)}, with ${usdc(limit.leftToday)} left until midnight UTC`
        : 'none: it is from release 0.1.0',
    ],
    ['Owner', pendingOwner ? `${owner}, offered to ${pendingOwner}` : owner],
    ['Operator', operator ? `${operator}, with ${formatMoney(money(state.operatorWei, 'ETH'))}` : 'none'],
    ['Sequences', `all below ${state.sequenceCeiling}`],
    ...partners.map(({ name, address, isListed }): [string, string] => [
      'Partner',
      `${address} ${name}, ${isListed ? 'listed' : 'NOT LISTED'}`,
    ]),
  ]
  return rows.map(([label, value]) => label.padEnd(13) + value).join('\n')
}

const argument = <Value>(name: string, schema: z.ZodType<Value, string>, text: string): Value =>
  checked(z.object({ [name]: schema }), { [name]: text })[name] as Value

const trustedAddress = address.refine(
  (value) => !isWellKnownAddress(value),
  'It is one of Anvil’s default accounts, whose keys are published.',
)

interface Decided {
  action: OwnerAction
  summary: string
}

type Decide = (text: string, state: VaultState, options: VaultOptions) => Decided

function refuse(message: string): never {
  throw new Error(message)
}

const requests = {
  pause: (_, { isPaused }) =>
    isPaused
      ? refuse('The vault is paused already.')
      : { action: { functionName: 'pause' }, summary: 'Pause the vault' },
  unpause: (_, { isPaused }) =>
    isPaused
      ? { action: { functionName: 'unpause' }, summary: 'Unpause the vault' }
      : refuse('The vault is not paused.'),
  'set-partner'(text, { partners }, { delist }) {
    const names = partners.map(({ name }) => name)
    const partner =
      partners.find(({ name }) => name === text.trim())?.address ??
      (/\d/.test(text)
        ? argument('The partner', delist ? address : trustedAddress, text)
        : refuse(`Give an address, or one of the partners: ${names.join(', ')}.`))
    return {
      action: { functionName: 'setPartner', args: [partner, !delist] },
      summary: `${delist ? 'Delist' : 'List'} ${partner}`,
    }
  },
  'set-operator'(text, { owner }) {
    const operator = text === 'none' ? zeroAddress : argument('The operator', trustedAddress, text)
    if (operator === owner) refuse('That is the owner, whose key must stay off the gateway’s hosts.')
    return {
      action: { functionName: 'setOperator', args: [operator] },
      summary: text === 'none' ? 'Remove the operator' : `Make ${operator} the operator`,
    }
  },
  'set-limit'(text, { limit }) {
    if (!limit) refuse('This vault is from release 0.1.0, and cannot have a limit. Keep only a day’s float in it.')
    const daily = argument('The limit', usdcAmount, text)
    return {
      action: { functionName: 'setDailyLimit', args: [daily] },
      summary: `Set the daily limit to ${usdc(daily)}`,
    }
  },
  withdraw(text, state, { to }) {
    const amount = text === 'all' ? state.usdc : argument('The amount', usdcAmount, text)
    if (amount === 0n || amount > state.usdc)
      refuse(`The vault holds ${usdc(state.usdc)}. Give more than 0, and no more than that.`)
    const recipient = to === undefined ? state.owner : argument('--to', trustedAddress, to)
    return {
      action: { functionName: 'withdraw', args: [recipient, amount] },
      summary: `Withdraw ${usdc(amount)} to ${recipient}`,
    }
  },
  'transfer-ownership'(text, { operator }) {
    const owner = argument('The new owner', trustedAddress, text)
    if (owner === operator) refuse('That is the operator. Give a key that is kept offline.')
    return {
      action: { functionName: 'transferOwnership', args: [owner] },
      summary: `Offer the vault to ${owner}, who must accept it`,
    }
  },
  'accept-ownership': (_, { pendingOwner }) =>
    pendingOwner
      ? { action: { functionName: 'acceptOwnership' }, summary: `Make ${pendingOwner} the owner` }
      : refuse('The vault has not been offered to anyone. Run `causeway vault transfer-ownership` first.'),
} satisfies Record<string, Decide>

export type VaultRequest = keyof typeof requests

export async function act(request: VaultRequest, text: string, options: VaultOptions): Promise<string> {
  const target = await targetOf(options)
  const { signer, chainId } = target
  // Printing the transaction unasked, instead of sending it, would let a script believe that it had paused the vault.
  if (!signer && !options.print) refuse('Set OWNER_PRIVATE_KEY to send it, or give --print for a multisig.')
  const state = await readVault(target)
  const decide: Decide = requests[request]
  const { action, summary } = decide(text, state, options)
  const from = (request === 'accept-ownership' ? state.pendingOwner : state.owner) as Address
  const call = await prepareOwnerCall(target, from, action)
  const facts = { action: summary, chain_id: chainId, ...call, value: '0' }

  if (options.print || !signer) {
    if (options.json) return JSON.stringify({ ...facts, sent: false })
    return `${summary}. Nothing was sent: have ${from} send this, on chain ${chainId}.\n\nTo     ${call.to}\nValue  0\nData   ${call.data}`
  }
  if (signer.address !== from)
    refuse(`OWNER_PRIVATE_KEY is the key of ${signer.address}, but only ${from} can do this.`)
  const { hash, blockNumber } = await sendOwnerCall(target, signer, call)
  if (options.json) return JSON.stringify({ ...facts, sent: true, tx_hash: hash, block_number: blockNumber })
  return `${summary}: done in block ${blockNumber}, by transaction ${hash}.`
}
