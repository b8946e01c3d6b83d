import { useVirtualizer } from '@tanstack/react-virtual';
import { useLayoutEffect, useRef, type ReactNode } from 'react';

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

/** Draws only the rows in view, so that its cost does not depend on its length. */
export function VirtualList<Item>(props: Props<Item>): ReactNode {
  const { label, items, rowHeight, maxRows, follow, className = '', children } = props;
  const viewport = useRef<HTMLDivElement>(null);
  const scroll = useRef({ top: 0, following: true });
  const count = items.length;
  // eslint-disable-next-line react-hooks/incompatible-library -- the window is not built with React Compiler
  const virtualizer = useVirtualizer({
    // It lays out every row again when its count changes, so a growing log is given room in doublings.
    count: count && 2 ** Math.ceil(Math.log2(count)),
    getScrollElement: () => viewport.current,
    estimateSize: () => rowHeight,
    overscan: 6,
  });
  useLayoutEffect(() => {
    if (follow && scroll.current.following) viewport.current?.scrollTo({ top: count * rowHeight });
  }, [follow, count, rowHeight]);

  return (
    <div
      ref={viewport}
      role="group"
      aria-label={label}
      tabIndex={0}
      className={`virtual ${className}`}
      style={{ maxHeight: maxRows && maxRows * rowHeight + 16 }}
      onScroll={({ currentTarget: list }) => {
        const { top, following } = scroll.current;
        const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < rowHeight / 2;
        scroll.current = { top: list.scrollTop, following: atEnd || (following && list.scrollTop >= top) };
      }}
    >
      <ul style={{ height: count * rowHeight }}>
        {virtualizer
          .getVirtualItems()
          .filter(({ index }) => index < count)
          .map(({ index, start }) => (
            <li key={index} aria-posinset={index + 1} aria-setsize={count} style={{ top: start, height: rowHeight }}>
              {children(items[index] as Item)}
            </li>
          ))}
      </ul>
    </div>
  );
}
