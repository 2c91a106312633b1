import type { ReactNode } from "react";
import { Area, AreaChart, CartesianGrid, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";

import { compact, count, time } from "../base/format";
import { tick, timeTicks, tip } from "../charts/look";

interface Props {
  /** What the values are. */
  name: string;
  /** Each x is a time in milliseconds, and its value holds until the next. */
  points: { x: number; y: number | null }[];
  format?: (value: number) => string;
}

export default function Chart({ name, points, format }: Props): ReactNode {
  const span = Math.abs(Number(points.at(-1)?.x) - Number(points[0]?.x));
  return (
    <ResponsiveContainer minHeight={160}>
      <AreaChart data={points} aria-label={`Chart of ${name}`} margin={{ top: 8, right: 16, bottom: 0, left: 0 }}>
        <CartesianGrid stroke="var(--line)" vertical={false} />
        <XAxis
          dataKey="x"
          type="number"
          domain={["dataMin", "dataMax"]}
          tickFormatter={timeTicks(span)}
          tick={tick}
          stroke="var(--line)"
          minTickGap={24}
        />
        <YAxis tick={tick} axisLine={false} tickLine={false} width={68} tickFormatter={format ?? compact} />
        <Tooltip {...tip} labelFormatter={(x) => time(Number(x))} formatter={(y) => (format ?? count)(Number(y))} />
        <Area
          dataKey="y"
          name={name}
          isAnimationActive={false}
          type="stepAfter"
          fill="var(--accent)"
          stroke="var(--accent)"
          strokeWidth={2}
          fillOpacity={0.1}
          dot={points.length < 40 && { r: 2.5, fillOpacity: 1 }}
        />
      </AreaChart>
    </ResponsiveContainer>
  );
}
