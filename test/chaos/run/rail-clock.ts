import { readFileSync, renameSync, writeFileSync } from 'node:fs'

/** The rails' time, which the runner moves on by days. It is kept in a file, so that every process has the same. */
export function railClockIn(file) {
  const offsetMs = () => Number(readFileSync(file, 'utf8'))
  function setOffset(ms) {
    writeFileSync(`${file}.new`, String(ms))
    renameSync(`${file}.new`, file)
  }
  return {
    now: () => new Date(Date.now() + offsetMs()),
    reset: () => setOffset(0),
    passHours: (hours) => setOffset(offsetMs() + hours * 3_600_000),
  }
}
