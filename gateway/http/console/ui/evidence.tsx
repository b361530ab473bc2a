/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import type { Child } from 'hono/jsx'
import { isHash } from 'viem'
import { isId } from '../../../platform/ids.ts'
import { Facts } from './blocks.tsx'
import { grouped, inWords } from './html.ts'
import { Link, Text } from './values.tsx'

/** Each kind of case has evidence of its own shape, so this shows any JSON. */
export function evidence(value: unknown): Child {
  if (value === null || value === undefined) return null
  if (Array.isArray(value)) return value.length > 0 && value.map((item) => <div class="item">{evidence(item)}</div>)
  if (typeof value !== 'object') return linked(String(value))
  if ('before' in value && 'after' in value) return changes(Object(value.before), Object(value.after))
  if ('amount' in value && 'currency' in value) {
    const { amount, currency, ...rest } = value
    const sum = `${grouped(String(amount))} ${currency}`
    return Object.keys(rest).length > 0 ? evidence({ amount: sum, ...rest }) : sum
  }
  return (
    <Facts facts={Object.fromEntries(Object.entries(value).map(([name, each]) => [labelOf(name), evidence(each)]))} />
  )
}

/** A break's figures are named as on the reconciliation page. */
const labelOf = (name: string): string => (name === 'actual' ? 'Found' : inWords(name))

function changes(before: Record<string, unknown>, after: Record<string, unknown>): Child {
  const shown = (value: unknown): Child => evidence(value) || 'none'
  const facts = Object.keys(after).map((name) => [inWords(name), [shown(before[name]), ' → ', shown(after[name])]])
  return <Facts facts={Object.fromEntries(facts)} />
}

function linked(text: string): Child {
  if (isId('tr', text)) return <Link to="transfer" id={text} />
  if (isId('acct', text)) return <Link to="account" id={text} />
  if (isId('rcp', text)) return <Link to="recipient" id={text} />
  if (isId('batch', text)) return <Link to="batch" id={text} />
  if (isId('draft', text)) return <Link to="draft" id={text} />
  if (/^case_\d+$/.test(text)) return <Link to="case" id={text} />
  return isHash(text) ? <Link to="tx" id={text} /> : <Text of={text} />
}
