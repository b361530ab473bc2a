/** @jsxRuntime automatic @jsxImportSource hono/jsx */
import type { Html } from './html.ts'

interface Bar {
  label: string
  /** What the bar says when it is pointed at. */
  description: string
  /** From the bottom up. `series` is a class that gives the colour. */
  parts: { series: string; value: number }[]
}

const height = 100
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 })

/** The least round number that holds `value` and has a whole half. */
function scaleTop(value: number): number {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(value, 1)))
  return ([2, 4, 6, 8, 10].find((step) => step * magnitude >= value) ?? 10) * magnitude
}

const total = (parts: Bar['parts']): number => parts.reduce((sum, part) => sum + part.value, 0)

/** Only the bars stretch with the page. The labels are HTML, so they keep their size. */
export function BarChart({ label, bars }: { label: string; bars: Bar[] }): Html {
  const top = scaleTop(Math.max(...bars.map((bar) => total(bar.parts))))
  const scaled = (value: number): number => (value / top) * height
  const ticks = [bars[0], bars[Math.floor(bars.length / 2)], bars.at(-1)]
  return (
    <div class="chart">
      <div class="scale" aria-hidden="true">
        {[top, top / 2, 0].map((value) => (
          <span>{compact.format(value)}</span>
        ))}
      </div>
      <svg viewBox={`0 0 ${bars.length} ${height}`} preserveAspectRatio="none" role="img" aria-label={label}>
        <path class="grid" d={[0, height / 2, height].map((y) => `M0 ${y}H${bars.length}`).join('')} />
        {bars.map(({ description, parts }, x) => (
          <g>
            <title>{description}</title>
            {parts.map(({ series, value }, index) => {
              const y = height - scaled(total(parts.slice(0, index + 1)))
              return value > 0 && <rect class={series} x={x + 0.12} width="0.76" y={y} height={scaled(value)} />
            })}
          </g>
        ))}
      </svg>
      <div class="ticks" aria-hidden="true">
        {ticks.map((bar) => (
          <span>{bar?.label}</span>
        ))}
      </div>
    </div>
  )
}
