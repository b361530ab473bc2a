/** `npm run test:chaos` gives each of these a short run. Add every seed that has ever failed, with what it found. */
export const pinnedSeeds = [
  // After a restore, a cancel refunded on the provider's word that it had no record, and left the key open.
  3,
  // As in seed 8, a cancel waited for a provider that is silent for a week, while the rails' clock stood still.
  // Later, a purchase that had been reversed was booked again, probably by a frozen gateway that woke.
  4,
  // A gateway that froze in the middle of a statement kept its locks for ever.
  // Later, a reorg put a partner back on the blacklist, and nothing lifted it.
  // It has also left a transfer of the storm unsettled in the backup, which the checker did not allow for.
  5,
  // Anvil itself deadlocked and the run never ended.
  // Later, as in seed 12, the back office read the rails' records while Postgres was restarting.
  14,
  // One payout that always failed was the only probe, and kept its provider down.
  16,
]
