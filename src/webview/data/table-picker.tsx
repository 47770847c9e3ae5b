import type { JSX } from 'preact';
import { useNavigation } from '../app/context.ts';
import { call, host, notifyOnError, pick } from '../app/host.ts';
import { Button } from '../components/button.tsx';
import { Icon } from '../components/icon.tsx';
import { CellText } from '../grid/cell-text.tsx';

/** Shows the name of the table, if one is chosen, and picks another. */
export function TablePicker({ name }: { name?: string }): JSX.Element {
  const { go } = useNavigation();

  async function choose(): Promise<void> {
    const tables = await call('rows.tables', null);
    if (tables.length === 0)
      return host.call('notify', { level: 'info', message: 'This dump holds no table data.' });
    const table = await pick('Show the Rows of a Table', tables, (one) => ({
      label: one.name,
      description: one.database,
    }));
    if (table) go({ view: 'data', entry: table.id });
  }

  if (name === undefined) {
    return (
      <Button kind="primary" onClick={() => notifyOnError(choose())}>
        Choose a Table…
      </Button>
    );
  }
  return (
    <button
      type="button"
      class="button quiet table-picker"
      title="Choose a Table…"
      onClick={() => notifyOnError(choose())}
    >
      <Icon name="table" />
      <span class="ellipsis">
        <CellText cell={name} />
      </span>
      <Icon name="chevron-down" />
    </button>
  );
}
