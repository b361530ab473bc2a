import { createPublicClient, erc20Abi, http, parseAbiItem } from 'viem'

const settledEvent = parseAbiItem('event Settled(bytes16 indexed transferId, address indexed partner, uint256 amount)')

/**
 * All that the rules judge, as plain data: what the clients were `told`, what the gateway has `shown`, and what the two
 * witnesses, the `chain` and the `rails`, hold. `site` says where they are, and which address each provider's partner has.
 * Where the run has listened in, `replies` are what providers answered, and `submissions` the start and the end of each call to pay.
 * `unsettledInBackup` is what `readUnsettled`
 * gave, where it has restored a backup.
 */
export async function gatherEvidence({
  site,
  sql,
  api,
  told,
  lookout,
  replies = [],
  submissions = null,
  unsettledInBackup = [],
}) {
  await lookout.look()
  const [shown, books, chain, rails] = await Promise.all([
    readApi(api),
    readBooks(sql),
    readChain(site),
    readRails(sql, lookout.atFirstSight),
  ])
  const { partnerByProvider } = site
  return {
    partnerByProvider,
    told,
    shown: { ...shown, ...books },
    chain,
    rails,
    replies,
    submissions,
    unsettledInBackup,
  }
}

/** The transfers whose settlement is not booked. Read it from a restored database before any gateway starts. */
export async function readUnsettled(sql) {
  const rows = await sql`
    select 'tr_' || replace(id::text, '-', '') from gateway.transfer
    where not exists (select from ledger.journal where subject = sequence and kind = 'settle')`.values()
  return rows.flat()
}

async function readApi(api) {
  const [transfers, batches, accounts, events, cases, trialBalance] = await Promise.all([
    api.all('/v1/transfers'),
    api.all('/v1/batches'),
    api.all('/v1/accounts'),
    api.all('/v1/events'),
    api.all('/v1/cases'),
    api.get('/v1/ledger/trial-balance'),
  ])
  return {
    transfers,
    batches,
    accounts,
    events: events.map(({ id, type, data }) =>
      type === 'batch.finished' ? { id, batchId: data.id } : { id, transferId: data.id, status: data.status },
    ),
    cases: cases.map((item) => ({ ...item, transferId: item.transfer_id })),
    balances: trialBalance.data,
  }
}

/** The API gives journals one transfer at a time, and would hide any that belongs to none. */
async function readBooks(sql) {
  const transferId = sql`'tr_' || replace(transfer.id::text, '-', '') as "transferId"`
  const [journals, holds, clears] = await Promise.all([
    sql`
      select journal.id, kind, reverses, posted_at as "postedAt", ${transferId}, (
        select json_agg(json_build_object('account', name, 'currency', currency, 'amount', amount::text) order by place)
        from unnest(accounts, amounts) with ordinality as entry (account, amount, place)
        join ledger.account on account.id = entry.account
      ) as entries
      from ledger.journal left join gateway.transfer on sequence = subject
      order by journal.id`,
    sql`select name as account, amount from ledger.hold join ledger.account on account.id = hold.account`,
    sql`
      select ${transferId}, at from gateway.screening, unnest(0::smallint || others) as step
      join gateway.transfer on true where transfer.sequence = screening.sequence + step and decision = 'clear'`,
  ])
  return {
    journals: journals.map((journal) => ({
      ...journal,
      entries: journal.entries.map((entry) => ({ ...entry, amount: BigInt(entry.amount) })),
    })),
    holds: [...holds],
    clears: [...clears],
  }
}

export async function readChain({ rpcUrl, usdc, vault, operator }) {
  const node = createPublicClient({ transport: http(rpcUrl), cacheTime: 0 })
  const token = { address: usdc, abi: erc20Abi }
  const [settled, inflows, vaultUsdc, gasWei, transactionCount] = await Promise.all([
    node.getLogs({ address: vault, event: settledEvent, fromBlock: 0n }),
    node.getContractEvents({ ...token, eventName: 'Transfer', args: { to: vault }, fromBlock: 0n }),
    node.readContract({ ...token, functionName: 'balanceOf', args: [vault] }),
    node.getBalance({ address: operator }),
    node.getTransactionCount({ address: operator }),
  ])
  return {
    settled: settled.map(({ args, transactionHash, blockNumber, logIndex }) => ({
      transferId: `tr_${args.transferId.slice(2)}`,
      partner: args.partner,
      amount: args.amount,
      txHash: transactionHash,
      blockNumber: Number(blockNumber),
      logIndex,
    })),
    inflows: inflows.map(({ args }) => ({ from: args.from, amount: args.value })),
    vaultUsdc,
    gasWei,
    transactionCount,
  }
}

export async function readRails(sql, atFirstSight = new Map()) {
  const records = await sql`
    select id, transfer_id as "transferId", key, attempt, rail as provider, split_part(rail, '-', 1) as rail,
      amount, currency, status
    from simulator.payouts order by id`
  return records.map(({ id, ...record }) => ({
    ...record,
    amount: BigInt(record.amount),
    ...atFirstSight.get(id),
  }))
}
