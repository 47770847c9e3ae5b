import type { JSX } from 'preact';
import type { Condition, KeyLink, TableFacts } from '../../protocol/rows.ts';
import { call, host, pick } from '../app/host.ts';
import { LinkButton } from '../components/button.tsx';
import type { Rows } from './use-rows.ts';

export function describeLink({ otherName, otherColumns }: KeyLink): string {
  return `${otherName} (${otherColumns.join(', ')})`;
}

/** The whole values of the active row in these columns. */
export function activeValues({ set, grid }: Rows, names: readonly string[]): Promise<(string | null)[]> {
  return call('rows.cells', { set, row: grid.selection.active.row, columns: [...names] });
}

/** The filter that finds the other end of a key from the active row; or it tells the user why there is none. */
export async function conditionsFor(rows: Rows, link: KeyLink): Promise<Condition[] | undefined> {
  const refuse = async (message: string): Promise<undefined> => {
    await host.call('notify', { level: 'info', message });
  };
  if (link.otherTable === undefined) return refuse(`${link.otherName} is not in this dump.`);
  if (link.generated)
    return refuse(
      `This key cannot be followed: ${link.generated} is generated, and a dump holds no such values.`,
    );
  const values = await activeValues(rows, link.columns);
  const unset = link.columns[values.indexOf(null)];
  if (unset !== undefined)
    return refuse(`${unset} is NULL in this row, so no row of ${link.otherName} is linked to it.`);
  return link.otherColumns.map((column, at) => ({ column, operator: '=', value: values[at]! }));
}

export async function chooseLink(title: string, links: readonly KeyLink[]): Promise<KeyLink | undefined> {
  if (links.length <= 1) return links[0];
  return pick(title, links, (link) => ({
    label: describeLink(link),
    description: `by ${link.columns.join(', ')}`,
  }));
}

interface KeyLinksProps {
  table: TableFacts;
  onFollow: (link: KeyLink) => void;
}

export function KeyLinks({ table, onFollow }: KeyLinksProps): JSX.Element | null {
  const groups = [
    { title: 'This row refers to', icon: 'arrow-right', links: table.refersTo },
    { title: 'Rows that refer to it', icon: 'arrow-left', links: table.referredBy },
  ].filter(({ links }) => links.length > 0);
  if (groups.length === 0) return null;
  return (
    <div class="key-links">
      {groups.map(({ title, icon, links }) => (
        <div key={title} role="group" aria-label={title}>
          <h3>{title}</h3>
          {links.map((link) => (
            <LinkButton icon={icon} title={`By ${link.columns.join(', ')}`} onClick={() => onFollow(link)}>
              <span class="ellipsis">{describeLink(link)}</span>
            </LinkButton>
          ))}
        </div>
      ))}
    </div>
  );
}
