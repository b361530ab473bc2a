/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import type { Child } from 'hono/jsx'
import { type Html, inWords } from './html.ts'

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'neutral'

export const Heading = ({ title, note, children }: { title: Child; note?: Child; children?: Child }): Html => (
  <div class="heading">
    <div>
      <h1>{title}</h1>
      {note && <p class="muted">{note}</p>}
    </div>
    {children}
  </div>
)

export const Card = ({ title, aside, children }: { title: string; aside?: Child; children: Child }): Html => (
  <section class="card">
    <header>
      <h2>{title}</h2>
      {aside && <div class="muted">{aside}</div>}
    </header>
    {children}
  </section>
)

export const Tile = ({ label, note, children }: { label: string; note?: Child; children: Child }): Html => (
  <div class="tile">
    <p class="muted">{label}</p>
    <p class="figure">{children}</p>
    <p class="muted">{note}</p>
  </div>
)

/** A fact with no value is left out. */
export const Facts = ({ facts }: { facts: Record<string, Child> }): Html => (
  <dl class="facts">
    {Object.entries(facts)
      .filter(([, value]) => value || value === 0)
      .map(([name, value]) => (
        <div>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
)

export const Notice = ({ tone, title, children }: { tone: Tone; title: Child; children?: Child }): Html => (
  <p class={`notice ${tone}`}>
    <strong>{title}</strong> {children}
  </p>
)

const liveNote = 'This page updates by itself'

/** Says that the page keeps itself current. `live.js` replaces the text while the gateway does not answer. */
export const LiveNote = (): Html => <span data-live={liveNote}>{liveNote}</span>

export const Empty = ({ children }: { children: Child }): Html => <p class="empty">{children}</p>

export const Badge = ({ tone, children }: { tone: Tone; children: Child }): Html => (
  <span class={`badge ${tone}`}>{children}</span>
)

interface Tab {
  text: Child
  href: string
  isCurrent: boolean
}

export const Tabs = ({ label, tabs }: { label: string; tabs: Tab[] }): Html => (
  <nav class="tabs" aria-label={label}>
    {tabs.map(({ text, href, isCurrent }) => (
      <a href={href} aria-current={isCurrent ? 'true' : undefined}>
        {text}
      </a>
    ))}
  </nav>
)

/** Tabs that each set one parameter of the address. `choices` pairs each value with its text. */
export const Switch = ({ name, value, choices }: { name: string; value: string; choices: string[][] }): Html => (
  <Tabs
    label={inWords(name)}
    tabs={choices.map(([each, text]) => ({ text, href: `?${name}=${each}`, isCurrent: each === value }))}
  />
)

export const TimeField = ({ label, name, value }: { label: string; name: string; value?: Date }): Html => (
  <label>
    {label}
    <input type="datetime-local" step="1" name={name} value={value?.toISOString().slice(0, 19)} />
  </label>
)
