import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pawapay, paystack, sepaFiles } from '../../rails/providers/index.ts'
import { bankDebtor, createBankStandIn } from '../../rails/stand-ins/bank.ts'
import { startPawapayStandIn } from '../../rails/stand-ins/pawapay.ts'
import { startPaystackStandIn } from '../../rails/stand-ins/paystack.ts'
import { startTestSandbox } from './sandbox.ts'

/**
 * A sandbox whose rails `mtn_momo`, `nip` and `sepa_credit` are the shipped adapters, against their stand-ins.
 * `wrap` may change each rail's adapter. `api` is pawaPay's option, and `debtor` that of the SEPA files.
 */
export async function startWithStandIns({
  fileEverySeconds = 0.2,
  wrap = (adapter) => adapter,
  api = 'payouts',
  debtor = bankDebtor,
  ...options
} = {}) {
  const scratch = mkdtempSync(join(tmpdir(), 'causeway-stand-ins-'))
  const folders = { outbox: join(scratch, 'outbox'), inbox: join(scratch, 'inbox') }
  for (const folder of Object.values(folders)) mkdirSync(folder)
  const [wallets, nigeria] = await Promise.all(
    [startPawapayStandIn, startPaystackStandIn].map((go) => go({ settleMs: 0 })),
  )
  const adapters = {
    mtn_momo: pawapay({ token: wallets.token, baseUrl: wallets.url, api }),
    nip: paystack({ secretKey: nigeria.secretKey, baseUrl: nigeria.url }),
    sepa_credit: sepaFiles({ ...folders, debtor, everySeconds: fileEverySeconds }),
  }
  const sandbox = await startTestSandbox({
    ...options,
    rewire(wiring) {
      for (const [name, corridor] of Object.entries(wiring.settings.corridors))
        corridor.rail = wrap(adapters[name] ?? corridor.rail)
      return wiring
    },
  })
  wallets.callbackUrl = `${sandbox.url}/rails/mtn_momo/callback`
  nigeria.callbackUrl = `${sandbox.url}/rails/nip/callback`
  async function stop() {
    await sandbox.stop()
    await Promise.all([wallets.stop(), nigeria.stop()])
    rmSync(scratch, { recursive: true })
  }
  return { ...sandbox, stop, wallets, nigeria, folders, bank: createBankStandIn(folders) }
}
