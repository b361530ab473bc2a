import type { SenderDetails } from '../../../rails/index.ts'
import { senderJson } from '../../http/schemas/details.ts'
import { type TransferJson, transferJson } from '../../http/schemas/transfers.ts'
import type { AskMonitor, MonitorVerdict } from '../../saga/settings.ts'

/** The sender as they were when the transfer was accepted. Their document's number is never given. */
export type MonitoredSender = Omit<ReturnType<typeof senderJson>, 'document'> & { document: { type: string } | null }

/** A transfer as the API shows it, with its sender. */
export type MonitoredTransfer = TransferJson & { sender: MonitoredSender }

/** Gives a verdict for each transfer, in order. It may be asked about one transfer more than once. */
export type Monitor = (
  transfers: MonitoredTransfer[],
  options: { signal: AbortSignal },
) => readonly MonitorVerdict[] | Promise<readonly MonitorVerdict[]>

const monitoredSender = (sender: SenderDetails): MonitoredSender => ({
  ...senderJson(sender),
  document: sender.document ? { type: sender.document.type } : null,
})

export const askerOf =
  (monitor: Monitor): AskMonitor =>
  async (cohort, { signal, settings, now }) =>
    monitor(
      cohort.map(({ transfer, sender }) => ({
        ...transferJson(transfer, settings, now),
        sender: monitoredSender(sender),
      })),
      { signal },
    )
