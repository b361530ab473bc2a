import { Command } from 'commander'
import { configOption } from './options.ts'

interface DeployOptions {
  config?: string
  owner: string
  dailyLimit: string
  json?: true
}

export const deployCommand = new Command('deploy')
  .description('deploy the settlement vault, for the configured operator and partners')
  .requiredOption('--owner <address>', 'the cold key that lists partners, pauses and withdraws')
  .option('--daily-limit <usdc>', 'the most that the operator can settle in a UTC day', '1000000')
  .addOption(configOption())
  .option('--json', 'print one line of JSON')
  .addHelpText(
    'after',
    `
Environment:
  RPC_URL               the chain's node; of several, the first is used
  DEPLOYER_PRIVATE_KEY  pays for the deployment, and has no power over the vault
  OPERATOR_PRIVATE_KEY  the key that will settle, unless the configuration has a signer`,
  )
  .action(deploy)

async function deploy(options: DeployOptions): Promise<void> {
  const { checkDeployConfig, readConfigFile } = await import('../config/read-config.ts')
  const { deployVault } = await import('../../../chain/index.ts')
  const { formatMoney, money, moneyJson } = await import('../../../ledger/index.ts')
  const config = checkDeployConfig(await readConfigFile(options.config), process.env, options)
  const { file, usdc, owner, dailyLimit } = config
  const operator = config.operator.address
  const partners = Object.values(file.partners).map(({ address }) => address)
  const chainId = file.chain.id
  const rpcUrl = config.rpcUrls[0] as string

  const { vault, blockNumber } = await deployVault({ ...config, rpcUrl, chainId, operator, partners })
  const limit = money(dailyLimit, 'USDC')
  const facts = {
    vault,
    chain_id: chainId,
    block_number: blockNumber,
    usdc,
    owner,
    operator,
    partners,
    daily_limit: moneyJson(limit),
  }
  console.log(
    options.json
      ? JSON.stringify(facts)
      : `The vault is ${vault}, on chain ${chainId} in block ${blockNumber}. Its owner is ${owner}.
It settles up to ${formatMoney(limit)} a day, which \`causeway vault set-limit\` changes.

Next:
  1. Set chain.vault to '${vault}' in the configuration${file.chain.vault ? `, in place of ${file.chain.vault}` : ''}.
  2. Send USDC to the vault, and ETH for gas to the operator, ${operator}.
  3. Run \`causeway migrate\`, \`causeway keys create --role operator\` and \`causeway serve\`.`,
  )
}
