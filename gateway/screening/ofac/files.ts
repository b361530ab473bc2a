import { readdir } from 'node:fs/promises'

/** OFAC's two lists have one layout, under different names. */
export const ofacFiles = {
  ofac: { primary: 'sdn.csv', alt: 'alt.csv', comments: 'sdn_comments.csv', addresses: 'add.csv' },
  'ofac-non-sdn': {
    primary: 'cons_prim.csv',
    alt: 'cons_alt.csv',
    comments: 'cons_comments.csv',
    addresses: 'cons_add.csv',
  },
}

export type OfacList = keyof typeof ofacFiles

const lists = Object.keys(ofacFiles) as OfacList[]

/** The list whose main file has this name, in either case. */
export const ofacListNamedBy = (file: string): OfacList | undefined =>
  lists.find((list) => ofacFiles[list].primary === file.toLowerCase())

/** The SDN list first. */
export async function ofacListsIn(dir: string): Promise<OfacList[]> {
  const found = (await readdir(dir)).map(ofacListNamedBy)
  return lists.filter((list) => found.includes(list))
}
