import { type RailName, railNames, railRules } from '../../../../rails/index.ts'

export const unfilled = 'Fill this in.'

const railAsSubject = new RegExp(`\\b(${railNames.join('|')})(?= (pays|needs|cannot be paid) )`)

/**
 * A refusal or a finding, with the form's own controls in place of the API's fields. This goes by the text, so
 * `test/console/wording.test.ts` provokes each message.
 */
export const inPlainWords = (message: string): string =>
  message
    .replace(/^It is required\..*/, unfilled)
    .replace(', as the API gave it', '')
    .replace(/If this is that money, send .*/, 'Say below whether this is that money.')
    .replace('send "with_later": true', 'tick the box')
    .replace('Raise max_send, or send less', 'Allow at least that much')
    .replace('the case_id of a break', 'the case of a break')
    .replace(/(?<=^Give a case of one of these kinds: ).*/, (kinds) => kinds.replaceAll('_', ' '))
    .replace(railAsSubject, (rail) => railRules[rail as RailName].title)
    .replace('Give amount_currency', 'Choose which under Amounts')
    .replace('and amount_currency agree', 'and the choice under Amounts agree')
    .replace(' as base_amount', ' below')
    .replace(/say which it is: columns=\w+:HEADING|choose with columns/, 'choose the column below')
    .replace('Check its spelling in columns', 'Choose another below')
    .replace('Choose one with sheet', 'Name one below')
    .replace(/say which mark is the decimal: decimal=point.*/, 'choose the decimal mark below.')
