export { checkDeployConfig, checkServeConfig, type DeployConfig, type ServeConfig } from './check-config.ts'
export { readConfigFile } from './read-file.ts'
export type { Config } from './schema.ts'
