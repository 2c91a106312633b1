/** Where tiles lie on the dashboard's grid. The browser's own grid draws them, and so reflows on a phone and on paper. */

import type { Cell, Place } from "./model";

export const gridColumns = 12;
const [leastHeight, mostHeight] = [2, 40];

const overlap = (a: Place, b: Place): boolean =>
  a.x < b.x + b.w && b.x < a.x + a.w && a.y < b.y + b.h && b.y < a.y + a.h;
const within = (least: number, value: number, most: number): number => Math.max(least, Math.min(value, most));

/** By the tiles' names, in the order of reading. None overlaps, and each has risen as far as it can. `first` goes before one at its height. */
export function placesOf(tiles: Cell[], first?: string): Map<string, Place> {
  const rank = ({ name, place }: Cell): number => (place ? place.y - (name === first ? 0.5 : 0) : Infinity);
  const placed = new Map<string, Place>();
  for (const tile of tiles.toSorted((a, b) => rank(a) - rank(b) || (a.place?.x ?? 0) - (b.place?.x ?? 0))) {
    const size =
      tile.markdown !== undefined ? { w: 12, h: 2 } : tile.show?.as === "number" ? { w: 3, h: 3 } : { w: 6, h: 6 };
    const resting = (wanted: Place): Place => {
      const above = [...placed.values()].filter((other) => overlap(other, { ...wanted, y: 0, h: Infinity }));
      return { ...wanted, y: Math.max(0, ...above.map(({ y, h }) => y + h)) };
    };
    const choices = tile.place
      ? [tile.place]
      : [0, 3, 6, 9].filter((x) => x + size.w <= gridColumns).map((x) => ({ ...size, x, y: 0 }));
    placed.set(
      tile.name,
      choices.map(resting).reduce((best, each) => (each.y < best.y ? each : best)),
    );
  }
  return new Map([...placed].sort(([, a], [, b]) => a.y - b.y || a.x - b.x));
}

export function shifted(place: Place, how: "move" | "resize", columns: number, rows: number): Place {
  return how === "move"
    ? { ...place, x: within(0, place.x + columns, gridColumns - place.w), y: Math.max(0, place.y + rows) }
    : {
        ...place,
        w: within(2, place.w + columns, gridColumns - place.x),
        h: within(leastHeight, place.h + rows, mostHeight),
      };
}
