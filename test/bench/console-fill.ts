import { order } from '../support/api.ts'

const batchSize = 5_000
const rails = ['mpesa', 'nip', 'sepa_instant', 'faster_payments']
const names = ['Amina Otieno', 'Chidi Okafor', 'Lena Vogt', 'Thandi Nkosi', 'Wanjiru Kamau']

/** Sends `count` transfers in batches, over four instant rails. One in a hundred is rejected and unwinds. */
export async function fill(api, count) {
  const account = await api.fundedAccount(`${count * 20}.00`)
  for (let first = 0; first < count; first += batchSize) {
    const transfers = Array.from({ length: Math.min(batchSize, count - first) }, (_, row) =>
      order({
        rail: rails[(first / batchSize) % rails.length],
        amount: `${10 + (row % 10)}.00`,
        name: row % 100 === 99 ? 'Test Rejected' : names[row % names.length],
        reference: `Invoice ${first + row}`,
      }),
    )
    const { id } = await api.post('/v1/batches', { account_id: account, transfers })
    await api.get(`/v1/batches/${id}?wait=300`)
    process.stderr.write(`\rSent ${first + transfers.length} of ${count} transfers`)
  }
  process.stderr.write('\n')
}
