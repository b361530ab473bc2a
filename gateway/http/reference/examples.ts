/** The parts of an OpenAPI operation that its example depends on. */
export interface Operation {
  operationId: string
  parameters?: { name: string }[]
  requestBody?: { content: object }
}

const eur = (amount: string): object => ({ amount, currency: 'EUR' })
const quote = { rail: 'mpesa', send: eur('100.00') }
const order = { quote, recipient: { name: 'Amina Otieno', phone: '+254712345678' } }

/** By route name. `$NAME` is left for the shell to fill in. */
export const exampleBodies: Record<string, object> = {
  createAccount: { name: 'Lena Vogt', country: 'DE', currency: 'EUR' },
  updateAccount: { external_id: 'customer-17' },
  freezeAccount: { reason: 'The customer reported a stolen phone.' },
  unfreezeAccount: { reason: 'The customer has been verified.' },
  putAccountPrices: { prices: [{ rail: 'mpesa', fee_basis_points: 20, fixed_fee_eur_cents: 0 }] },
  updateAccountPrices: { prices: [{ rail: 'mpesa', spread_basis_points: 30 }] },
  createDeposit: eur('1000.00'),
  createWithdrawal: eur('50.00'),
  reverseDeposit: { reason: 'It was another customer’s.' },
  reverseWithdrawal: { reason: 'The payment was never made.' },
  bookBankEntry: { as: 'charge' },
  unbookBankEntry: { reason: 'It was a withdrawal, and no charge.' },
  withdrawBankStatement: { reason: 'It is of our own account.' },
  createQuote: quote,
  checkName: { rail: 'mpesa', recipient: order.recipient },
  createRecipient: { account_id: '$ACCOUNT_ID', rail: 'mpesa', ...order.recipient, external_id: 'E-017' },
  updateRecipient: { phone: '+254722000111' },
  createTransfer: { account_id: '$ACCOUNT_ID', ...order, reference: 'Rent' },
  createBatch: { account_id: '$ACCOUNT_ID', transfers: [order] },
  bookReturn: { amount: { amount: '500.00', currency: 'KES' }, receipt: 'RV8812', reason: 'The wallet was full.' },
  repeatBatch: { reference: 'April salary' },
  removeDraftRows: { lines: [4, 9] },
  createWebhook: { url: 'https://example.com/hooks', events: ['transfer.completed'] },
  updateWebhook: { enabled: false },
  rotateWebhookSecret: { overlap_seconds: 3600 },
  replayWebhook: { since: '2027-01-31T00:00:00Z' },
  screenName: { name: 'Amina Otieno', type: 'person' },
  withdrawSanctionsList: { reason: 'The bank no longer asks for this list.' },
  decideReviews: { ids: ['case_12', 'case_13'], decision: 'approve', reason: 'Passports seen: other birth dates.' },
  resolveCase: { decision: 'approve', reason: 'The date of birth differs from the listed person’s.' },
  createErasure: { recipient: { phone: '+254712345678' }, reason: 'Request 114 under Article 17.' },
  pauseRail: { reason: 'The provider has announced maintenance.' },
  resumeRail: { reason: 'The maintenance is over.' },
  pauseAll: { reason: 'We are looking into an incident.' },
  resumeAll: { reason: 'The incident is closed.' },
  createPurchase: { journal_id: 'jr_8192', price: eur('8610.00'), bank_reference: 'FX-4411' },
  createSale: { journal_id: 'jr_16384', price: eur('859.00') },
  createSweep: eur('250.00'),
  reversePurchase: { reason: 'The price was mistyped.' },
  reverseSale: { reason: 'The price was mistyped.' },
  reverseSweep: { reason: 'The bank never made the transfer.' },
  createAdjustment: {
    entries: [
      { account: 'expenses:write-off', direction: 'debit', amount: '12.50', currency: 'USDC' },
      { account: 'assets:receivable:kenya', direction: 'credit', amount: '12.50', currency: 'USDC' },
    ],
    reason: 'The partner disputes it, and it is too small to pursue.',
  },
  rejectAdjustment: { reason: 'The partner has agreed to pay.' },
  createKey: { name: 'Payroll service', roles: ['client', 'funding'] },
  createSandboxKey: { name: 'Second approver', roles: ['approver'] },
  advanceClock: { advance_seconds: 3600 },
  topUpVault: { amount: '5000.00', currency: 'USDC' },
  startOutage: { seconds: 600 },
}

/** These bodies are whole tables, which nobody types. */
export const exampleFiles: Record<string, string> = { putRates: 'rates.json', putSanctionsList: 'list.json' }

const exampleQueries: Record<string, string> = {
  createDraft: '?account_id=$ACCOUNT_ID&rail=mpesa',
  importRecipients: '?account_id=$ACCOUNT_ID&rail=mpesa',
  getDraftTemplate: '?rail=mpesa',
}

/** `/batches/{id}` becomes `/batches/$BATCH_ID`. */
const withVariable = (path: string): string =>
  path.replace(/(\w+)\/\{id\}/, (_, things: string) => `${things}/$${singular(things).toUpperCase()}_ID`)

const singular = (things: string): string => things.replace(/ies$/, 'y').replace(/(?<=ch)es$|s$/, '')

export function curlFor(method: string, origin: string, path: string, operation: Operation): string {
  const { operationId, parameters = [], requestBody } = operation
  const body = exampleBodies[operationId]
  const [mediaType = 'application/json'] = Object.keys(requestBody?.content ?? {})
  const file = exampleFiles[operationId] ?? (mediaType !== 'application/json' && `file.${mediaType.split('/')[1]}`)
  return [
    `curl ${method === 'GET' ? '' : `-X ${method} `}"${origin}${withVariable(path)}${exampleQueries[operationId] ?? ''}"`,
    '-H "Authorization: Bearer $KEY"',
    parameters.some(({ name }) => name === 'Idempotency-Key') && '-H "Idempotency-Key: $(openssl rand -hex 16)"',
    (body || file) && `-H "Content-Type: ${mediaType}"`,
    file && `--data-binary @${file}`,
    body && `-d @- <<JSON\n${JSON.stringify(body, null, 2)}\nJSON`,
  ]
    .filter(Boolean)
    .join(' \\\n  ')
}
