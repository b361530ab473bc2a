import { setTimeout as sleep } from 'node:timers/promises'
import { tasksOf } from '../../../gateway/app/workers.ts'

const checkEveryMs = 5
const checksMax = 15_000

/**
 * Makes a gateway's workers take turns, so that a run makes the same calls every time and a retry waits for nothing.
 * A trigger puts off every job that is enqueued or retried, until `runJob` lets pg-boss have it.
 */
export async function takeTurns(services, sql, tripwire) {
  await sql`
    create function put_off() returns trigger language plpgsql as $$
      begin new.start_after = now() + interval '1 day'; return new; end $$;
    create trigger put_off before insert on pgboss.job for each row execute function put_off()`.simple()

  async function untilIdle(nudge) {
    for (let check = 0; ; check++) {
      const [busy] = await sql`
        select name, state from pgboss.job where state = 'active' or state < 'active' and start_after <= now() limit 1`
      if (!busy) return
      if (check === checksMax) throw new Error(`A job of ${busy.name} never finished, and is ${busy.state}.`)
      if (busy.state !== 'active') nudge(busy.name)
      await sleep(checkEveryMs)
    }
  }
  await untilIdle(services.jobs.wake)

  return {
    /** Runs the oldest job, and says whether there was one. Repeated tasks have stately queues, and stay put off. */
    async runJob() {
      const [job] = await sql`
        select id, name from pgboss.job where state < 'active' and policy <> 'stately' order by created_on, name limit 1`
      if (!job) return false
      tripwire.nameTurn(`${job.name} job`)
      await sql`update pgboss.job set start_after = now() where name = ${job.name} and id = ${job.id}`
      services.jobs.wake(job.name)
      await untilIdle(services.jobs.wake)
      return true
    },

    /** Runs a repeated task as a new process would, with no check skipped for being recent. Says whether it got through. */
    runTask(name) {
      tripwire.nameTurn(`${name} task`)
      const task = tasksOf(services).find((each) => each.name === name)
      return task.run().then(
        () => true,
        () => false,
      )
    },
  }
}
