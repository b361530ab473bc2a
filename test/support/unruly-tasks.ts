import { fieldProblem } from '../../gateway/platform/problem.ts'

export const echo = (...given) => given
export const describeProcess = () => ({ pid: process.pid, environment: Object.keys(process.env) })
export const exit = () => process.exit(3)

export function refuse() {
  throw fieldProblem('invalid_request', 'sheet', 'Message', 'Plain')
}

export function hoard() {
  for (const kept = []; ; ) kept.push(Array(1e6).fill(0))
}

export function spin() {
  for (;;);
}
