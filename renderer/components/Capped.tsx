import { useEffect, useState, type ReactNode } from 'react';
import { figure } from '../../shared/report/wording';
import { listOf } from '../../shared/words';
import { Button } from './Button';
import { useGradual } from './useGradual';

const ROWS_PER_FRAME = 12;

interface Props<Item> {
  items: readonly Item[];
  limit: number;
  className?: string;
  /** When this changes, every row does, so they are drawn gradually again. */
  redrawFor?: string;
  /** Called while the first `limit` rows come in, and whenever it is another function. */
  onDrawn?: () => void;
  /** Gives a list item, with its key. */
  children: (item: Item, index: number) => ReactNode;
}

/** For lists of uneven rows that are usually short, but may have a row for each of thousands of hosts. */
export function Capped<Item>({ items, limit, className, redrawFor, ...rest }: Props<Item>): ReactNode {
  const [shown, setShown] = useState(limit);
  const hidden = items.length - shown;
  return (
    <ul className={className}>
      <Rows key={redrawFor} items={items.slice(0, shown)} limit={limit} {...rest} />
      {hidden > 0 && (
        <li className="show-more">
          <Button variant="link" onClick={() => setShown(shown + Math.max(limit, 50))}>
            Show more ({figure(hidden)} left)
          </Button>
        </li>
      )}
    </ul>
  );
}

function Rows<Item>({ items, limit, onDrawn, children }: Props<Item>): ReactNode {
  const drawn = useGradual(items.length, ROWS_PER_FRAME);
  const drawnAtFirst = Math.min(drawn, limit);
  useEffect(() => onDrawn?.(), [onDrawn, drawnAtFirst]);
  return items.slice(0, drawn).map(children);
}

/** "a, b, c and 97 more". */
export function someOf(names: readonly string[], limit = 4): string {
  const rest = `${figure(names.length - limit + 1)} more`;
  return listOf(names.length > limit ? [...names.slice(0, limit - 1), rest] : names);
}
