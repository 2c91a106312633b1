import { useQuery } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useMemo, useRef, useState } from "react";
import { Link, useNavigate } from "react-router";

import { hasChildren, isForeign } from "../api/reads";
import { type Path, samePath } from "../base/names";
import { useTenant } from "../shell/tenant";
import { KindIcon } from "../ui/parts";
import { keyOf, type Row, useRows } from "./treeRows";

const rowHeight = 28;
const rowsInPage = 20;

const pathOf = (row: Row): Path => [...row.parent, row.name];

function withOpen(open: readonly Path[], spaces: Path[]): readonly Path[] {
  return [...open, ...spaces.filter((space) => !open.some((each) => samePath(each, space)))];
}

/** Only the rows in view are drawn. `shown` is what the page beside it is about. */
export function Tree({ shown }: { shown: { path: Path; isSpace: boolean } }): ReactNode {
  const { links, reads } = useTenant();
  const navigate = useNavigate();
  const id = useId();
  const [open, setOpen] = useState<readonly Path[]>([]);
  const [activeKey, setActiveKey] = useState("");
  const [revealed, setRevealed] = useState("");
  const shownKey = keyOf(shown.path, shown.isSpace);
  if (revealed !== shownKey) {
    setRevealed(shownKey);
    const above = shown.isSpace ? shown.path : shown.path.slice(0, -1);
    setOpen(
      withOpen(
        open,
        above.map((_, at) => above.slice(0, at + 1)),
      ),
    );
    if (shown.path.length > 0) setActiveKey(shownKey);
  }

  const rows = useRows(open);
  const found = useMemo(() => rows.findIndex((row) => row.key === activeKey), [rows, activeKey]);
  const active = Math.max(found, 0);
  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 10,
  });
  const isFound = found >= 0;
  const scrolledTo = useRef("");
  useEffect(() => {
    if (!isFound || scrolledTo.current === activeKey) return;
    scrolledTo.current = activeKey;
    list.scrollToIndex(active);
  }, [list, isFound, active, activeKey]);

  const isOpen = (row: Row): boolean => hasChildren(row.kind) && open.some((each) => samePath(each, pathOf(row)));
  const toggle = (row: Row): void =>
    setOpen(isOpen(row) ? open.filter((each) => !samePath(each, pathOf(row))) : withOpen(open, [pathOf(row)]));
  // Lists have only names, and a link that is copied must outlast a rename.
  const [pointed, point] = useState<Row>();
  const pointedId = useQuery({
    ...reads.named({ namespace: pointed?.parent ?? [], name: pointed?.name ?? "" }),
    enabled: pointed !== undefined,
    gcTime: 0,
  }).data?.id;
  const linkOf = (row: Row): string =>
    pointedId && row.key === pointed?.key
      ? links.table(pointedId)
      : isForeign(row.kind)
        ? links.foreign(pathOf(row))
        : row.kind === "namespace"
          ? links.space(pathOf(row))
          : links.named({ namespace: row.parent, name: row.name });
  const moveTo = (index: number): void => setActiveKey(rows[Math.max(0, Math.min(index, rows.length - 1))]?.key ?? "");

  const onKeyDown = (event: KeyboardEvent): void => {
    const row = rows[active];
    if (!row || event.altKey || event.ctrlKey || event.metaKey) return;
    const steps: Record<string, number | undefined> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: rowsInPage,
      PageUp: -rowsInPage,
      Home: -rows.length,
      End: rows.length,
    };
    const step = steps[event.key];
    if (step !== undefined) moveTo(active + step);
    else if (event.key === "ArrowRight" && hasChildren(row.kind) && !isOpen(row)) toggle(row);
    else if (event.key === "ArrowRight" && isOpen(row)) moveTo(active + 1);
    else if (event.key === "ArrowLeft" && isOpen(row)) toggle(row);
    else if (event.key === "ArrowLeft" && row.parent.length > 0) setActiveKey(keyOf(row.parent, true));
    else if (event.key === "Enter" && row.kind !== "note") void navigate(linkOf(row));
    else return;
    event.preventDefault();
  };

  const drawn = list.getVirtualItems();
  return (
    <div
      ref={scroller}
      className="tree"
      role="tree"
      aria-label="Namespaces and tables"
      tabIndex={0}
      onKeyDown={onKeyDown}
      aria-activedescendant={drawn.some(({ index }) => index === active) ? `${id}-${active}` : undefined}
    >
      <div role="none" style={{ height: list.getTotalSize() }}>
        {drawn.map(({ index, start }) => {
          const row = rows[index];
          if (!row) return null;
          const item = {
            id: `${id}-${index}`,
            role: "treeitem",
            title: row.name,
            "aria-level": row.parent.length + 1,
            "aria-posinset": row.position,
            "aria-setsize": row.siblings,
            "data-active": index === active,
            style: { top: start, height: rowHeight, paddingLeft: 4 + row.parent.length * 14 },
          };
          const Chevron = isOpen(row) ? ChevronDown : ChevronRight;
          if (row.kind === "note")
            return (
              <div key={row.key} {...item} aria-disabled>
                <span className="twist" />
                <bdi>{row.name}</bdi>
              </div>
            );
          return (
            <Link
              key={row.key}
              {...item}
              to={linkOf(row)}
              tabIndex={-1}
              aria-selected={row.key === shownKey}
              aria-expanded={hasChildren(row.kind) ? isOpen(row) : undefined}
              onPointerEnter={() => point(row.kind === "table" || row.kind === "view" ? row : undefined)}
              onPointerLeave={() => point(undefined)}
              onMouseUp={() => scroller.current?.focus()}
            >
              <span
                className="twist"
                onClick={(event) => {
                  if (!hasChildren(row.kind)) return;
                  event.preventDefault();
                  toggle(row);
                }}
              >
                {hasChildren(row.kind) && <Chevron />}
              </span>
              <KindIcon kind={row.kind} />
              <bdi>{row.name}</bdi>
            </Link>
          );
        })}
      </div>
    </div>
  );
}
