import { Command } from 'commander'

export const migrateCommand = new Command('migrate')
  .description('create or update the tables in DATABASE_URL; safe to repeat')
  .action(async () => {
    const { readDatabaseUrl } = await import('../config/environment.ts')
    const url = readDatabaseUrl(process.env)
    const { migrateDatabase } = await import('../config/migrate.ts')
    await migrateDatabase(url)
    console.log('The database is up to date.')
  })
