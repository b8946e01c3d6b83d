import { useEffect, useLayoutEffect, useRef, useState, type ReactNode } from 'react';

/** Drawn beyond each edge, so that Tab and a short scroll find them ready. */
const SPARE_ROWS = 6;

interface Props<Item> {
  label: string;
  items: readonly Item[];
  rowHeight: number;
  /** The list is as tall as its rows, up to this many. Without it, the list fills its container. */
  maxRows?: number;
  /** Keeps the last row in view as rows arrive, unless the operator has scrolled away. */
  follow?: boolean;
  className?: string;
  children: (item: Item) => ReactNode;
}

/** Draws only the rows in view. They are all of one height, so its cost does not depend on its length. */
export function VirtualList<Item>(props: Props<Item>): ReactNode {
  const { label, items, rowHeight, maxRows, follow = false, className = '', children } = props;
  const viewport = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState(0);
  const [{ top, following }, setScroll] = useState({ top: 0, following: follow });
  const count = items.length;
  const inView = maxRows ?? Math.ceil(height / rowHeight);
  const first = Math.min(count - inView, following ? count : Math.floor(top / rowHeight));
  const start = Math.max(0, first - SPARE_ROWS);

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setHeight(entry?.contentRect.height ?? 0));
    if (viewport.current && !maxRows) observer.observe(viewport.current);
    return () => observer.disconnect();
  }, [maxRows]);
  useLayoutEffect(() => {
    if (following) viewport.current?.scrollTo({ top: count * rowHeight });
  }, [following, count, rowHeight, height]);

  return (
    <div
      ref={viewport}
      role="group"
      aria-label={label}
      tabIndex={0}
      className={`virtual ${className}`}
      style={{ maxHeight: maxRows && maxRows * rowHeight + 16 }}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        const atEnd = scrollHeight - scrollTop - clientHeight < rowHeight / 2;
        setScroll((last) => ({
          top: scrollTop,
          following: follow && (atEnd || (last.following && scrollTop >= last.top)),
        }));
      }}
    >
      <ul style={{ height: count * rowHeight }}>
        {items.slice(start, first + inView + SPARE_ROWS).map((item, offset) => {
          const index = start + offset;
          const style = { top: index * rowHeight, height: rowHeight };
          return (
            <li key={index} aria-posinset={index + 1} aria-setsize={count} style={style}>
              {children(item)}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
