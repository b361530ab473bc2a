/** `npm test` gives each of these a short run. Add every seed that has ever failed, with what it found. */
export const pinnedSeeds = [1]
