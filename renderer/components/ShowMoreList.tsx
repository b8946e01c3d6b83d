import { useState, type ReactNode } from 'react';
import { figure } from '../../shared/report/wording';
import { listOf } from '../../shared/words';
import { Button } from './Button';

interface Props<Item> {
  items: readonly Item[];
  limit: number;
  className?: string;
  /** Gives a list item, with its key. */
  children: (item: Item, index: number) => ReactNode;
}

/** For lists of uneven rows that are usually short, but may have a row for each of thousands of hosts. */
export function ShowMoreList<Item>({ items, limit, className, children }: Props<Item>): ReactNode {
  const [shown, setShown] = useState(limit);
  const hidden = items.length - shown;
  if (items.length === 0) return null;
  return (
    <ul className={className}>
      {items.slice(0, shown).map(children)}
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

export function Bullets({ items, limit = 10 }: { items: readonly ReactNode[]; limit?: number }): ReactNode {
  return (
    <ShowMoreList items={items} limit={limit} className="bullets">
      {(item, index) => <li key={index}>{item}</li>}
    </ShowMoreList>
  );
}

/** "a, b, c and 97 more". */
export function someOf(names: readonly string[], limit = 4): string {
  const rest = `${figure(names.length - limit + 1)} more`;
  return listOf(names.length > limit ? [...names.slice(0, limit - 1), rest] : names);
}
