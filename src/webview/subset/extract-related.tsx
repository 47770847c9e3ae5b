import type { JSX } from 'preact';
import type { RowSetKinds } from '../../protocol/rows.ts';
import { notifyOnError, host } from '../app/host.ts';
import { IconButton } from '../components/button.tsx';
import { chooseStart } from '../data/chosen-rows.ts';
import { useViewCommand } from '../data/shortcuts.ts';
import type { Rows } from '../data/use-rows.ts';

interface ExtractRelatedProps {
  rows: Rows;
  set: RowSetKinds['table'];
  active: boolean;
}

/** The button and the command that start from the selected rows, or under a filter from all that pass it. */
export function ExtractRelated({ rows, set, active }: ExtractRelatedProps): JSX.Element {
  async function extract(): Promise<void> {
    const start = await chooseStart(rows, set, `Extract Related Rows of ${rows.name}`);
    if (start) await host.call('extractRelated', start);
  }

  const run = (): void => notifyOnError(extract());
  useViewCommand('extractRelated', active, run);
  return <IconButton icon="type-hierarchy" label="Extract Related Rows…" onClick={run} />;
}
