import type { JSX } from 'preact';
import { plural } from '../../core/base/format.ts';
import type { TableFacts } from '../../protocol/rows.ts';
import { Banner } from '../components/banner.tsx';
import { Button } from '../components/button.tsx';

interface TableNotesProps {
  table: TableFacts;
  withChildren: boolean;
  onChildren: (withChildren: boolean) => void;
}

/** Accounts for rows and columns that a reader could miss, or not expect. */
export function TableNotes({ table, withChildren, onChildren }: TableNotesProps): JSX.Element {
  const { partitioned, descendants, generated } = table;
  const children = plural(descendants, partitioned ? 'partition' : 'child table');
  const toggle = (
    <Button kind="link" onClick={() => onChildren(!withChildren)}>
      {withChildren ? 'Show Only Its Own' : 'Include Them'}
    </Button>
  );
  return (
    <>
      {descendants > 0 && partitioned && (
        <Banner>This table stores no rows itself. These are the rows of its {children}.</Banner>
      )}
      {descendants > 0 && !partitioned && (
        <Banner actions={table.hasData && toggle}>
          {withChildren ? `The rows of its ${children} are included.` : `More rows are in its ${children}.`}
        </Banner>
      )}
      {generated.length > 0 && (
        <Banner>
          Generated, and so not stored in the dump: <span class="mono">{generated.join(', ')}</span>
        </Banner>
      )}
    </>
  );
}
