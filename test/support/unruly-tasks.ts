import { serveTasks } from '../../gateway/platform/isolate.ts'
import { fieldProblem } from '../../gateway/platform/problem.ts'

serveTasks({
  echo: async (...given) => given,
  describe: async () => ({ pid: process.pid, environment: Object.keys(process.env) }),
  exit: async () => process.exit(3),
  async refuse() {
    throw fieldProblem('invalid_request', 'sheet', 'Message', 'Plain')
  },
  async hoard() {
    for (const kept = []; ; ) kept.push(Array(1e6).fill(0))
  },
  async spin() {
    for (;;);
  },
})
