const weights = [3, 7, 3]

/** Whether the tenth digit of a Nigerian account number fits the first nine and the bank's code of 3 or 5 digits. */
export function isNuban(bankCode: string, accountNumber: string): boolean {
  const digits = (bankCode.length === 3 ? '000' : '9') + bankCode + accountNumber.slice(0, 9)
  const sum = [...digits].reduce((total, digit, index) => total + Number(digit) * (weights[index % 3] ?? 0), 0)
  return (10 - (sum % 10)) % 10 === Number(accountNumber[9])
}
