import postgres from 'postgres'
import { connect } from '../../../gateway/platform/database.ts'
import { buildStage } from '../../support/saga-stage.ts'

/** Each of Stryker's runners builds one stage, from code that is not mutated, and tests every mutant on it. */
export default async function setup({ provide }) {
  const serverUrl = process.env.STRYKER_POSTGRES_URL
  const name = `stage_${process.pid}`
  const admin = postgres(serverUrl)
  await admin`create database ${admin(name)}`
  await admin.end()

  const databaseUrl = new URL(`/${name}`, serverUrl).href
  const connection = connect(databaseUrl)
  const { chain, stop } = await buildStage(connection.db)
  await connection.close()

  provide('postgresUrl', serverUrl)
  provide('sharedStage', { databaseUrl, chain })
  return stop
}
