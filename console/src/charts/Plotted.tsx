import type { ReactNode } from "react";
import {
  Area,
  Bar,
  CartesianGrid,
  ComposedChart,
  Legend,
  Line,
  Pie,
  PieChart,
  ResponsiveContainer,
  Scatter,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";

import { calendarTicks, colour, tick, timeTicks, tip } from "./look";
import { formatted, numberIn, type Plot, type Point, type Show } from "./series";

export interface Drawing {
  name: string;
  show: Show;
  timeZone?: string;
  /** The value of x that filters the rest. */
  chosen?: string;
  onChoose?: (value: string) => void;
}

const legend = {
  iconSize: 8,
  iconType: "circle",
  itemSorter: null,
  formatter: (text: string) => <span className="muted">{text}</span>,
} as const;

function opacityOf(point: Point, chosen: string | undefined): number {
  return !chosen || chosen === point.text ? 1 : 0.3;
}

function Slices({ plot, name, show, chosen, onChoose }: Drawing & { plot: Plot }): ReactNode {
  const slices = plot.points.map((point) => ({
    name: point.text ?? "null",
    value: numberIn(point.texts[0]),
    fill: colour(point.at),
    opacity: opacityOf(point, chosen),
  }));
  const choose = (_: unknown, index: number): void => onChoose?.(plot.points[index]?.text ?? "");
  return (
    <PieChart aria-label={`Chart of ${name}`}>
      <Pie
        data={slices}
        dataKey="value"
        innerRadius="55%"
        outerRadius="90%"
        stroke="var(--surface)"
        isAnimationActive={false}
        onClick={choose}
        cursor={onChoose && "pointer"}
        rootTabIndex={-1}
      />
      <Tooltip {...tip} formatter={(value) => formatted(Number(value), show.format)} />
      <Legend {...legend} />
    </PieChart>
  );
}

function Axes({ plot, name, show, timeZone, chosen, onChoose }: Drawing & { plot: Plot }): ReactNode {
  const { axis, points, names } = plot;
  const [from = 0, to = 0] = [points[0]?.at, points.at(-1)?.at];
  const isDay = plot.x.type_name === "DATE";
  const zone = plot.x.type_name === "TIMESTAMP" && timeZone ? timeZone : "UTC";
  const textAt = (at: unknown): string => points.find((point) => point.at === at)?.text ?? "null";
  const room = show.as === "bar" ? (to - from) / Math.max(points.length - 1, 1) / 2 : 0;
  const across =
    axis === "label"
      ? { tickFormatter: (at: number) => textAt(at).slice(0, 24) }
      : ({
          type: "number",
          domain: axis === "time" ? [from - room, to + room] : ["auto", "auto"],
          ticks:
            axis === "time" && zone === "UTC"
              ? (calendarTicks(from, to) ?? (isDay ? points.map(({ at }) => at) : undefined))
              : undefined,
          tickFormatter:
            axis === "time"
              ? timeTicks(isDay ? Math.max(to - from, 3 * 86_400_000) : to - from, zone)
              : (at: number) => formatted(at, undefined, Math.abs(at) >= 1e4),
        } as const);
  const data = points.map((point) => ({ ...point, opacity: show.as === "bar" ? opacityOf(point, chosen) : undefined }));
  const draw = (label: string, place: number): ReactNode => {
    const shared = {
      name: label,
      dataKey: (point: Point) => numberIn(point.texts[place]) ?? (show.stacked && show.as === "area" ? 0 : null),
      isAnimationActive: false,
      fill: colour(place),
    };
    const stackId = show.stacked ? "all" : undefined;
    const line = { stroke: colour(place), strokeWidth: 2, dot: points.length < 40 && { r: 2, fillOpacity: 1 } };
    if (show.as === "bar") return <Bar key={label} {...shared} stackId={stackId} maxBarSize={56} />;
    if (show.as === "area")
      return (
        <Area
          key={label}
          {...shared}
          {...line}
          stackId={stackId}
          fillOpacity={show.stacked ? 0.45 : 0.15}
          strokeWidth={1.5}
        />
      );
    return show.as === "scatter" ? (
      <Scatter key={label} {...shared} />
    ) : (
      <Line key={label} {...shared} {...line} connectNulls={names.length > 1} />
    );
  };
  const exact = (value: unknown, label: unknown, item: { payload?: Point }): string =>
    formatted(item.payload?.texts[names.indexOf(String(label))] ?? Number(value), show.format);
  return (
    <ComposedChart
      data={data}
      aria-label={`Chart of ${name}`}
      margin={{ top: 8, right: 16, bottom: 0, left: 0 }}
      style={{ cursor: onChoose && "pointer" }}
      onClick={({ activeTooltipIndex: index }) => index != null && onChoose?.(points[Number(index)]?.text ?? "")}
    >
      <CartesianGrid stroke="var(--line)" vertical={false} />
      <XAxis dataKey="at" tick={tick} stroke="var(--line)" minTickGap={16} {...across} />
      <YAxis
        niceTicks="snap125"
        tick={tick}
        axisLine={false}
        tickLine={false}
        width={56}
        tickFormatter={(value: number) => formatted(value, show.format, true)}
      />
      <Tooltip {...tip} labelFormatter={textAt} formatter={exact} />
      {names.length > 1 && <Legend {...legend} />}
      {names.map(draw)}
    </ComposedChart>
  );
}

export default function Plotted(props: Drawing & { plot: Plot }): ReactNode {
  return (
    <ResponsiveContainer>{props.show.as === "pie" ? <Slices {...props} /> : <Axes {...props} />}</ResponsiveContainer>
  );
}
