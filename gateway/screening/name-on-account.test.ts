import { expect, test } from 'vitest'
import { isNameOnAccount } from './name-on-account.ts'

test.each([
  ['Chidi Okafor', 'OKAFOR CHIDI EMEKA'],
  ['Dr. Adébáyọ̀ O. Balogun', 'BALOGUN ADEBAYO'],
  ['Mohamed Bello', 'BELLO, MOHAMMED'],
  ['Abdul Rahman Sani', 'ABDULRAHMAN SANI'],
  ["Ngozi O'Brien-Eze", 'NGOZI OBRIEN EZE'],
  ['Acme Ltd', 'ACME LIMITED'],
])('%s holds the account of %s', (typed, held) => {
  expect(isNameOnAccount(typed, held)).toBe(true)
})

test.each([
  ['Chidi Okafor', 'OKAFOR NGOZI'],
  ['Amina Bello', 'AMINU BELLO'],
  ['Emmanuel Eze', 'EMMANUELA EZE'],
  ['Chidi Emeka Okafor', 'NGOZI EMEKA OKAFOR'],
  ['Okafor', 'OKAFOR CHIDI'],
  ['C. Okafor', 'OKAFOR CHIDI'],
  ['Musa Musa', 'MUSA IBRAHIM'],
  ['Mr', 'DR'],
])('%s may not hold the account of %s', (typed, held) => {
  expect(isNameOnAccount(typed, held)).toBe(false)
})
