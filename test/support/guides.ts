import { readFileSync } from 'node:fs'

/** Gives a function that joins a page's code blocks in one language. */
export const blocksOf = (page) => (language) =>
  [...readFileSync(page, 'utf8').matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))]
    .map(([, block]) => block)
    .join('')
