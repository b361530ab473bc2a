import { defineConfig } from 'drizzle-kit'

// `npx drizzle-kit generate --name NAME` writes the gateway's next migration. CONTRIBUTING.md covers the other folders'.
export default defineConfig({
  dialect: 'postgresql',
  schema: 'gateway/records/**/!(*.test).ts',
  out: 'gateway/records/migrations',
})
