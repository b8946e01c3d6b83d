import { expect, it } from 'vitest';
import * as z from 'zod';
import { JOURNAL_VERSION } from './events';
import { eventSchema } from './schema';

/** One line for each kind of object. Inside another, it goes by its first fields. */
function outline(root) {
  const lines = new Set<string>();
  const describe = ({ properties, required = [], anyOf, oneOf = anyOf, items, prefixItems, ...rest }) => {
    if (oneOf) return oneOf.map(describe).join(' | ');
    if (prefixItems) return `[${prefixItems.map(describe).join(', ')}]`;
    if (items) return `(${describe(items)})[]`;
    if (rest.$ref) return 'finding';
    if (!properties)
      return Object.keys(rest).join() === 'type' ? rest.type : JSON.stringify(rest.const ?? rest.enum ?? rest);
    const fields = Object.keys(properties).sort();
    const all = fields.map((key) => `${key}${required.includes(key) ? '' : '?'}: ${describe(properties[key])}`);
    lines.add(all.join('; '));
    return `{${(properties.kind ?? properties.type)?.const ?? fields.slice(0, 2).join()}}`;
  };
  [root, ...Object.values(root.$defs)].forEach(describe);
  return `${[...lines].sort().join('\n')}\n`;
}

// The compiler misses a change that was made to the model and the schema alike. See docs/journal.md before updating.
it('the stored format is the one that its version stands for', async () => {
  await expect(outline(z.toJSONSchema(eventSchema()))).toMatchFileSnapshot(`fixtures/format-${JOURNAL_VERSION}.txt`);
});
