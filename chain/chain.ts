import type { Decimal } from 'decimal.js'
import type { PgDatabase } from 'drizzle-orm/pg-core'
import type { PostgresJsQueryResultHKT } from 'drizzle-orm/postgres-js'
import type { Address, Hash, Hex, LocalAccount, RpcLog } from 'viem'

export type Database = PgDatabase<PostgresJsQueryResultHKT>

export interface ChainOptions {
  db: Database
  /** The URLs are tried in order. They often hold credentials, so no error or log quotes one. */
  rpcUrls: string[]
  chainId: number
  usdc: Address
  /** Chainlink's USDC / USD feed. */
  usdcPriceFeed?: Address
  vault: Address
  operator: LocalAccount
  /** `latest` suits only a chain that cannot reorganise, such as the sandbox's. */
  confirmation: 'latest' | 'safe' | 'finalized'
  /** No attempt offers more than this per unit of gas. */
  feePerGasMaxWei: bigint
  /** How long an attempt may go unmined, while the head moves, before it is replaced by a dearer one. */
  bumpAfterMs: number
  /** How long the head may stand still, with a transaction waiting, before that is reported. */
  haltedAfterMs: number
  /** How long the deployment waits between polls while nothing is in flight. By default it does not wait. */
  idleEveryMs?: number
  now(): Date
}

/** One transfer's part of a settlement. The vault pays each `sequence` once. */
export interface Payment {
  /** 16 bytes. */
  transferId: Hex
  sequence: number
  /** In millionths of a USDC. */
  amount: bigint
}

/** A call to the vault that succeeded in simulation and has no nonce yet. */
export interface SettlementCall {
  partner: Address
  data: Hex
  gasLimit: bigint
}

/** Why settling cannot go on just now. Each one passes without any change to the gateway. */
export type SettlementBlockReason =
  | 'usdc_paused'
  | 'vault_paused'
  | 'vault_blacklisted'
  | 'vault_short'
  | 'daily_limit'
  | 'not_operator'
  | 'gas_low'
  | 'fee_ceiling'
  | 'chain_halted'
  | 'node_unreachable'
  | 'signer_failed'

export type PartnerStatus = 'payable' | 'partner_blacklisted' | 'partner_not_listed'

export interface PlanOptions {
  /** Counts our unmined settlements against the vault's daily limit, since a simulation cannot see them. */
  countsUnmined?: boolean
}

export type Plan =
  | { kind: 'ready'; call: SettlementCall }
  | { kind: 'refused'; code: Exclude<PartnerStatus, 'payable'> }
  /** `recorded` are those of `sequences` that were paid in blocks which recorded observations cover. */
  | { kind: 'already_settled'; sequences: number[]; recorded: number[] }
  /** If `sequences` is given, only those payments must wait, and the others can be planned again now. */
  | { kind: 'wait'; blockReason: SettlementBlockReason; sequences?: number[] }

export interface Fee {
  executionWei: bigint
  l1Wei: bigint
  operatorWei: bigint
  totalWei: bigint
}

export interface SettledEvent {
  transferId: Hex
  partner: Address
  amount: bigint
  txHash: Hash
  blockNumber: number
  logIndex: number
}

/** A confirmed transaction from the operator's key, or one from any key that made the vault settle. */
export interface ConfirmedTransaction {
  /** What `enqueue` gave. Null for a transaction that this database never signed. */
  id: number | null
  hash: Hash
  blockNumber: number
  reverted: boolean
  /** What the operator's wallet paid for it. */
  fee: Fee
  settled: SettledEvent[]
}

/** USDC that entered or left the vault other than by a settlement, or ETH that did so at the wallet other than as a fee. */
export interface Movement {
  asset: 'USDC' | 'ETH'
  /** Positive when it arrived. Never zero. */
  amount: bigint
  /** Null where the chain does not say, as for ETH sent by a contract. */
  counterparty: Address | null
  txHash: Hash | null
  blockNumber: number
  /** Set when this is the net of all that moved in blocks whose details no node has any more. */
  isTotal?: true
}

/** Everything that was confirmed after the last recorded observation, up to and including `blockNumber`. */
export interface Observation {
  blockNumber: number
  /** More is confirmed than could be read at once, so observe again. `blockNumber` may not have moved yet. */
  hasMore: boolean
  transactions: ConfirmedTransaction[]
  /** Enqueued transactions that can never be mined, because a confirmed one that we did not sign took the nonce. */
  displaced: number[]
  /** The first observation of a database gives the opening balances here. */
  movements: Movement[]
  /** The cursor that `record` stores. Only chain/ reads it. */
  cursor: Cursor
}

/** The chain as it stood at the last recorded observation, so that the next one needs no old state from the node. */
export interface Cursor {
  /** Counts observations. The block number cannot, because Anvil can change a balance without mining. */
  version: number
  openedAtBlock: number
  blockNumber: number
  blockHash: Hash
  /** The wallet that the books follow. */
  operator: Address
  nonce: number
  /** The wallet's balance on the chain. After a wrongly reported fee, the booked balance differs from it for good. */
  gasWei: bigint
  vaultUsdc: bigint
  sequenceCeiling: number
  scan: Scan | null
}

/**
 * How far the logs after the cursor have been read, when the state of those blocks is pruned and the cursor cannot
 * move.
 */
export type Scan = Record<'incoming' | 'outgoing', ScannedLogs>

export interface ScannedLogs {
  toBlock: number
  logs: RpcLog[]
  /** Some blocks were passed over, because their logs are pruned. */
  isPartial: boolean
}

/** Is shared through the database, so that several processes poll the node no more often than one would. */
export interface PollStatus {
  /** A poll is due: a transaction is in flight, blocks are unread, or `idleEveryMs` has passed. */
  isDue: boolean
  /** The last poll got no usable answers. */
  isFailing: boolean
}

/** How a poll of the chain ended. */
export type PollOutcome = 'idle' | 'in_flight' | 'behind' | 'failed'

/** The chain and the database disagree about the past. Nothing may be accepted, paid or refunded. */
export type Divergence = { kind: 'chain_ahead' | 'block_lost'; detail: string }

/** A transaction of ours that was booked before the chain lost blocks, as the chain has it now. */
export interface Replay {
  id: number
  /** Null if another transaction took its nonce. */
  transaction: ConfirmedTransaction | null
  /** The USDC that was booked as paid by it, and that the vault has not paid. */
  unpaid: bigint
  /** What it costs now, less what was booked. */
  extraFeeWei: bigint
}

/** Takes the books from a lost block to the chain's confirmed head. Its movements are net, one for each asset. */
export interface Recovery extends Observation {
  replays: Replay[]
}

export interface SendReport {
  /** Enqueued transactions that no recorded observation has closed yet. */
  open: number
  blockReason: SettlementBlockReason | null
  /** What the node said when it turned a broadcast down, for the log. It decides nothing. */
  hint?: string
  /** With `signer_failed`: what the signer threw, which may quote a secret. */
  error?: unknown
}

export interface Balances {
  vaultUsdc: bigint
  gasWei: bigint
}

/** A transaction as the node shows it now, with the attempts that the database holds for its nonce. */
export interface TransactionView {
  id: number | null
  hash: Hash
  status: 'pending' | 'success' | 'reverted' | 'replaced' | 'not_found'
  from: Address | null
  to: Address | null
  nonce: number | null
  block: { number: number; hash: Hash; time: Date; level: 'latest' | 'safe' | 'finalized' } | null
  gasUsed: bigint | null
  /** In wei: what each unit of gas cost. */
  gasPrice: bigint | null
  fee: Fee | null
  usdcTransfers: { from: Address; to: Address; amount: bigint; logIndex: number }[]
  settled: SettledEvent[]
  attempts: { hash: Hash; maxFeePerGas: bigint; maxPriorityFeePerGas: bigint; signedAt: Date }[]
}

/** The most payments that one call may carry. */
export const paymentsPerCallMax = 1_000

/**
 * Settles through the vault and reports what the chain did. It books nothing.
 * Every method is safe to call from several processes at once, and again after a crash at any point.
 * A method that is given `tx` touches only the database; the others hold no database transaction across a call to the node.
 */
export interface Chain {
  /** Throws, naming the setting, unless the node is this chain and the vault there holds this token. */
  verify(): Promise<{ isAnvil: boolean }>
  /** For each node, a sentence that names what settling needs and it lacks. A node that is down is passed over. */
  missingFeatures(): Promise<string[]>
  /** Reads the database, and makes no call to a node. */
  pollStatus(): Promise<PollStatus>
  recordPoll(outcome: PollOutcome, before: PollStatus): Promise<void>
  /** Whether the vault may pay this address at the head of the chain. */
  partnerStatus(address: Address): Promise<PartnerStatus>
  /** Simulates the settlement. Takes no nonce and stores nothing. */
  plan(partner: Address, payments: Payment[], options?: PlanOptions): Promise<Plan>
  /**
   * Gives the call a nonce and an id. Once `tx` commits, the call will be sent and cannot be withdrawn.
   * Until then other calls to `enqueue` wait. Throws unless an observation has been recorded.
   */
  enqueue(tx: Database, call: SettlementCall): Promise<number>
  /** One round of signing, storing, broadcasting and bumping what is enqueued. */
  send(): Promise<SendReport>
  /**
   * Reads what is newly confirmed. Stores nothing. Null when there is nothing new that can be proved yet;
   * once that has lasted for `haltedAfterMs`, it throws the reason.
   * `awaitsSettlement` saves calls: it is also null while only a few blocks are new and none holds a transaction of ours.
   */
  observe(options?: { awaitsSettlement?: boolean }): Promise<Observation | null>
  /** Moves the cursor past an observation, in the commit that books it. False if another process has moved it. */
  record(tx: Database, observation: Observation): Promise<boolean>
  /**
   * Compares the head of the chain with the database. Null once recorded observations explain everything.
   * Throws when it cannot tell, because the node is down or behind the books.
   */
  divergence(): Promise<Divergence | null>
  /**
   * After `block_lost`: sends the lost transactions again, with the payments that `paymentsOf` gives for their ids.
   * Throws until they are confirmed.
   */
  recover(paymentsOf: (id: number) => Promise<Payment[]>): Promise<Recovery>
  /** Does for a recovery what `record` does for an observation. */
  recordRecovery(tx: Database, recovery: Recovery): Promise<boolean>
  /** The sequences of those payments that the vault has made. It needs no old state and no logs. */
  settledAmong(payments: Payment[]): Promise<number[]>
  /** The block that recorded observations have reached. Null before the first. */
  observedBlock(tx: Database): Promise<number | null>
  /** One more than the highest sequence that the vault has settled, leaving out any that was forged far ahead. */
  sequenceCeiling(): Promise<number>
  /** What the node expects that settling one transfer alone would cost now, L1 data included. */
  estimateFeeWei(): Promise<bigint>
  /** USDC in US dollars, by `usdcPriceFeed`. Null without one. */
  usdcPrice(): Promise<Decimal | null>
  /** Throws `Pruned` if no node has that block's state any more. */
  balances(blockNumber?: number): Promise<Balances>
  usdcBalanceOf(address: Address): Promise<bigint>
  /** The vault's `Settled` events in pages, in chain order. `fromBlock` defaults to where the books were opened. */
  settledEvents(range: { fromBlock?: number; toBlock: number }): AsyncIterable<SettledEvent[]>
  viewTransaction(hash: Hash): Promise<TransactionView>
  viewBlock(number: number): Promise<{ number: number; hash: Hash; time: Date; transactions: Hash[] } | null>
}
