import type { HolderDetails, SenderDetails } from '../../rails/index.ts'
import type { Caller } from '../operations/callers.ts'
import type { Services } from '../operations/services.ts'
import type { Account } from '../records/accounts.ts'
import { openDetails, sendersAsSent, withNumber } from '../records/sender-details.ts'
import type { Order } from '../records/transfers/transfer.ts'
import { mayChange } from './access.ts'
import { rolesTo } from './permissions.ts'
import { masked } from './schemas/details.ts'

/** An auditor may read everything else, but does not need a document's number. */
const shownTo = <Details extends HolderDetails>(caller: Caller, details: Details): Details =>
  mayChange(caller, rolesTo.seeDocuments) ? details : withNumber(details, masked)

/** An account's details, as this caller may see them. */
export const detailsFor = (
  { keyring }: Pick<Services, 'keyring'>,
  caller: Caller,
  { number, details }: Account,
): HolderDetails => shownTo(caller, openDetails(keyring, number, details))

/** The details that travelled with a transfer, as this caller may see them. */
export const senderOfTransfer = async (
  { db, keyring }: Pick<Services, 'db' | 'keyring'>,
  caller: Caller,
  transfer: Order,
): Promise<SenderDetails> => shownTo(caller, (await sendersAsSent(db, keyring, [transfer]))(transfer))
