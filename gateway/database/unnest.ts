export { anyOf, unnest } from '../../ledger/index.ts'
