export const askForLatin =
  'This name cannot be compared reliably with the sanctions list. Give its Latin spelling, as in a passport.'
