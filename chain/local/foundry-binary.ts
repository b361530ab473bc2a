import { createRequire } from 'node:module'

/** The native program. The npm wrapper around it drops exit codes and does not pass signals on. */
export function foundryBinary(tool: 'anvil' | 'forge'): string {
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`
  const wrapper = createRequire(import.meta.url).resolve(`@foundry-rs/${tool}/package.json`)
  try {
    return createRequire(wrapper).resolve(`@foundry-rs/${tool}-${platform}/bin/${tool}`)
  } catch {
    throw new Error(
      `@foundry-rs/${tool}-${platform} is not installed. It exists for Linux and macOS: install without --omit=optional.`,
    )
  }
}
