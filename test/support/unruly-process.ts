import { serveTasks } from '../../gateway/platform/pool.ts'
import * as tasks from './unruly-tasks.ts'

serveTasks(Object.fromEntries(Object.keys(tasks).map((name) => [name, async () => tasks])))
