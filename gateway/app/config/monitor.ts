import type { SenderDetails } from '../../../rails/index.ts'
import { type TransferJson, transferJson } from '../../http/schemas/transfers.ts'
import type { AskMonitor, MonitorVerdict } from '../../saga/settings.ts'

/** The sender as they were when the transfer was accepted. Their document's number is never given. */
export interface MonitoredSender {
  name: string
  type: SenderDetails['type']
  country: string
  birth_date: string | null
  address: { line: string | null; city: string | null; postal_code: string | null; country: string | null } | null
  document: { type: string } | null
  nationality: string | null
  birth_place: string | null
  phone: string | null
  registration_number: string | null
  lei: string | null
}

/** A transfer as the API shows it, with its sender. */
export type MonitoredTransfer = TransferJson & { sender: MonitoredSender }

/** Gives a verdict for each transfer, in order. It may be asked about one transfer more than once. */
export type Monitor = (
  transfers: MonitoredTransfer[],
  options: { signal: AbortSignal },
) => readonly MonitorVerdict[] | Promise<readonly MonitorVerdict[]>

const senderJson = ({ address, document, phone, ...sender }: SenderDetails): MonitoredSender => ({
  name: sender.name,
  type: sender.type,
  country: sender.country,
  birth_date: sender.birthDate ?? null,
  address: address
    ? {
        line: address.line ?? null,
        city: address.city ?? null,
        postal_code: address.postalCode ?? null,
        country: address.country ?? null,
      }
    : null,
  document: document ? { type: document.type } : null,
  nationality: sender.nationality ?? null,
  birth_place: sender.birthPlace ?? null,
  phone: phone ?? null,
  registration_number: sender.registrationNumber ?? null,
  lei: sender.lei ?? null,
})

export const askerOf =
  (monitor: Monitor): AskMonitor =>
  async (cohort, { signal, settings, now }) =>
    monitor(
      cohort.map(({ transfer, sender }) => ({ ...transferJson(transfer, settings, now), sender: senderJson(sender) })),
      { signal },
    )
