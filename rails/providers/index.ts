export { type PawapayOptions, pawapay } from './pawapay/pawapay.ts'
export { type PaystackOptions, paystack } from './paystack/paystack.ts'
export { type SepaFilesOptions, sepaFiles } from './sepa-files/sepa-files.ts'
