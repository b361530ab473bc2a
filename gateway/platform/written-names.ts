/**
 * Whether a table's column headed "Name" holds only the given names. That is so beside a surname which it does not
 * include, when there is no first name. `fold` takes out of a text whatever should not count in that comparison.
 */
export const holdsOnlyGivenNames = (
  { name = '', firstName, lastName = '' }: Record<'name' | 'firstName' | 'lastName', string | undefined>,
  fold: (text: string) => string,
): boolean => !firstName && !fold(name).includes(fold(lastName))
