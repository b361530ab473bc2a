import { inject, vi } from 'vitest'

// The thread outlives a run, so one mutant could otherwise be killed for what the last one did.
const stryker = globalThis[inject('globalNamespace')]
const staticMutant = inject('mutantActivation') === 'static' ? inject('activeMutant') : undefined

// A static mutant acts as its module loads, so the project's modules are loaded again before it and after it.
if (stryker.loadedWith !== staticMutant) vi.resetModules()
Object.assign(stryker, { activeMutant: staticMutant, loadedWith: staticMutant, hitCount: undefined })
