/** How long bulk work may keep the event loop, all of it together, before sockets and timers get a turn. */
const sliceMs = 4
/** While something urgent is under way, work that holds back rests for this many times as long as it has run. */
const restFactor = 3
const restMaxMs = 200

// This belongs to the process, as its event loop does.
let urgentUntil = 0

type Pause = () => Promise<void> | undefined

/** One caller resumes in each turn of the event loop, so twenty payrolls delay a short request no more than one does. */
function lineThat(restsFor: (ranMs: number) => number): Pause {
  const line: (() => void)[] = []
  let isServing = false
  let sliceEndsAt = 0

  function resumeNext(): void {
    const resume = line.shift()
    isServing = resume !== undefined
    if (!resume) return
    const startedAt = performance.now()
    sliceEndsAt = startedAt + sliceMs
    resume()
    setImmediate(() => {
      const restMs = restsFor(performance.now() - startedAt)
      if (restMs > 0) setTimeout(resumeNext, restMs)
      else resumeNext()
    })
  }

  return () => {
    if (performance.now() < sliceEndsAt) return undefined
    return new Promise((resume) => {
      line.push(resume)
      if (!isServing) setImmediate(resumeNext)
      isServing = true
    })
  }
}

/** Await this between the rows of anything long. */
export const giveWay: Pause = lineThat(() => 0)

/** How long work that has run for `ranMs` leaves the process to something urgent. */
export const restMsAfter = (ranMs: number): number =>
  performance.now() < urgentUntil ? Math.min(restFactor * ranMs, restMaxMs) : 0

/** As `giveWay`, for work that keeps no lock and that nobody waits for at a counter. */
export const holdBack: Pause = lineThat(restMsAfter)

/** Says until when, by `performance.now()`, something urgent is under way. */
export function setUrgentUntil(ms: number): void {
  urgentUntil = ms
}
