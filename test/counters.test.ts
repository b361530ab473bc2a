import { sql } from 'drizzle-orm'
import { expect, onTestFinished, test } from 'vitest'
import { migrateAll } from '../gateway/records/migrate.ts'
import { migrateSimulator } from '../rails/index.ts'
import { openDatabase } from './support/database.ts'

/** Every column of 32 bits or fewer, under the reason why no number of transfers can fill it. */
const narrow = {
  'one for each account': `
    ledger.account.id ledger.balance_shard.account ledger.checkpoint.account ledger.hold.account ledger.journal.accounts
    ledger.movement.account ledger.recount.account gateway.account.number gateway.account_day.account gateway.batch.account
    gateway.batch_draft.account gateway.column_mapping.account gateway.day_total.account gateway.event.account
    gateway.funding.account gateway.retention.account gateway.sanctions_list.holders_screened_to gateway.transfer.account
    gateway.unpaid_transfer.account gateway.flag.sender gateway.watched_transfer.account
    gateway.former_details.account gateway.recipient.account`,
  'one for each saved recipient, or change that someone makes to one or to an account': `
    gateway.recipient.number gateway.recipient_change.id gateway.recipient_change.recipient gateway.account.revision
    gateway.former_details.revision gateway.transfer.sender_revision`,
  'one for each key, uploaded file or version of a list': `
    gateway.api_key.number gateway.batch.created_by gateway.transfer.created_by gateway.batch_draft.number
    gateway.batch_draft_row.draft gateway.sanctions_list.version gateway.screening.list_version
    gateway.progress.list_version gateway.recipient.list_version`,
  'one for each reading of a whole statement': `
    gateway.keyless_line.pass gateway.statement_marks.passes`,
  'counts within one transfer, file, run, block or delivery': `
    chain.attempts.number gateway.attempt.number simulator.payouts.attempt gateway.progress.revision gateway.progress.version
    gateway.progress.log_index gateway.foreign_payment.log_index gateway.event.version gateway.screening.version
    gateway.screening.others gateway.batch.size gateway.batch_draft.revision gateway.batch_draft.row_count
    gateway.batch_draft.transfer_count gateway.batch_draft_row.line gateway.batch_draft_row.position
    gateway.bank_statement.entry_count gateway.sanctions_list.entry_count gateway.sanctions_list.name_count
    gateway.bank_account.next_page gateway.bank_statement.next_page
    gateway.webhook_delivery.failures gateway.webhook_delivery.replays`,
  'a hash of a few bits': 'gateway.watched_transfer.bucket gateway.watched_transfer.name_hash',
  'starts again at each success': 'gateway.rate_feed.failures',
  'a setting, or one for each connection': `
    gateway.api_key.requests_per_second gateway.deployment.chain_id gateway.account_price.fee_basis_points
    gateway.account_price.spread_basis_points ledger.balance_shard.shard`,
}

test('no column or sequence that rises with transfers has only 32 bits', async () => {
  const { db, close } = await openDatabase()
  onTestFinished(close)
  await migrateAll(db)
  await migrateSimulator(db)
  // A sequence stands for the column that owns it, which may have been widened without it.
  const found = await db.execute(sql`
    select concat_ws('.', nspname, relname, attname) as name
    from pg_attribute join pg_class on pg_class.oid = attrelid join pg_namespace on pg_namespace.oid = relnamespace
    where relkind in ('r', 'p') and attnum > 0 and not attisdropped and nspname !~ '^(pg_|information_schema|drizzle)'
      and atttypid = any(array['int2', 'int4', 'int2[]', 'int4[]']::regtype[])
    union
    select coalesce((
      select concat_ws('.', attrelid::regclass, attname) from pg_depend join pg_attribute on (attrelid, attnum) = (refobjid, refobjsubid)
      where objid = seqrelid), seqrelid::regclass::text)
    from pg_sequence where seqmax < 2 ^ 53 and seqrelid::regclass::text !~ '^drizzle'`)
  const excused = Object.values(narrow).flatMap((names) => names.trim().split(/\s+/))
  expect(found.map(({ name }) => name).filter((name) => !excused.includes(name))).toEqual([])
  expect(found.map(({ name }) => name)).toContain('ledger.account.id')
})
