/** The remainder that ISO 7064 checks, for digits and capitals. Each letter is read as two digits, from A = 10. */
export const mod97 = (text: string): number =>
  Number(BigInt(text.replace(/[A-Z]/g, (letter) => String(Number.parseInt(letter, 36)))) % 97n)
