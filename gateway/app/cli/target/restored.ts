import { forgetSecrets } from '../../../operations/secrets.ts'
import type { Database } from '../../../platform/database.ts'
import { createKeyring } from '../../../platform/keyring.ts'
import { audit } from '../../../records/audit.ts'
import { readDeployment, readSandboxState } from '../../../records/deployment.ts'
import { haltAsRestored } from '../../../saga/restores.ts'
import { readSecretsKeys } from '../../config/environment.ts'
import { openRealDatabase } from '../../database.ts'
import { type TargetOptions, userName } from '../options.ts'
import { chooseTarget } from './choose.ts'
import { using, withSandboxDatabase } from './sandbox.ts'

/** Halts the gateway whose database this is, and gives what the operator must do next. */
export async function declareRestored(
  options: TargetOptions & { reason?: string; secretsLost?: true },
): Promise<string[]> {
  const keyring = options.secretsLost && createKeyring(readSecretsKeys(process.env))
  const declare = (db: Database): Promise<string[]> =>
    db.transaction(async (tx) => {
      if (!(await readDeployment(tx))) throw new Error('No gateway has run on this database, so nothing was restored.')
      const now = new Date(Date.now() + ((await readSandboxState(tx))?.clockOffsetMs ?? 0))
      const advice = await haltAsRestored(tx, 'An operator has said so.', now)
      const actor = { keyId: null, name: userName() }
      await audit(tx, [{ actor, action: 'database.restored', subject: 'database', reason: options.reason }], now)
      return keyring ? [await forgetSecrets(tx, keyring, actor, now), ...advice] : advice
    })
  const target = chooseTarget(options, process.env)
  if (target.kind === 'real') return using(await openRealDatabase(target.databaseUrl), declare)
  return withSandboxDatabase(target, declare, (dataDir) =>
    Promise.reject(new Error(`The sandbox in ${dataDir} is running. Stop it first.`)),
  )
}
