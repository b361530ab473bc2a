/** How long bulk work may keep the event loop, all of it together, before sockets and timers get a turn. */
const sliceMs = 4

const line: (() => void)[] = []
let sliceEndsAt = 0

/**
 * Await this between the rows of anything long. One caller resumes in each turn of the event loop, so twenty payrolls
 * delay a short request no more than one does.
 */
export function giveWay(): Promise<void> | undefined {
  if (performance.now() < sliceEndsAt) return undefined
  return new Promise((resume) => {
    if (line.push(resume) === 1) setImmediate(resumeNext)
  })
}

function resumeNext(): void {
  sliceEndsAt = performance.now() + sliceMs
  line.shift()?.()
  if (line.length > 0) setImmediate(resumeNext)
}
