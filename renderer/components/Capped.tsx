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
  /** Called while the first `limit` rows come in, and whenever it is another function. */
  onDrawn?: () => void;
  /** Gives a list item, with its key. */
  children: (item: Item, index: number) => ReactNode;
}

/** For lists of uneven rows that are usually short, but may have a row for each of thousands of hosts. */
export function Capped<Item>({ items, limit, className, onDrawn, children }: Props<Item>): ReactNode {
  const [shown, setShown] = useState(limit);
  const drawn = useGradual(Math.min(shown, items.length), ROWS_PER_FRAME);
  const hidden = items.length - shown;
  const drawnAtFirst = Math.min(drawn, limit);
  useEffect(() => onDrawn?.(), [onDrawn, drawnAtFirst]);
  return (
    <ul className={className}>
      {items.slice(0, drawn).map(children)}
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

/** "a, b, c and 97 more". */
export function someOf(names: readonly string[], limit = 4): string {
  const rest = `${figure(names.length - limit + 1)} more`;
  return listOf(names.length > limit ? [...names.slice(0, limit - 1), rest] : names);
}
