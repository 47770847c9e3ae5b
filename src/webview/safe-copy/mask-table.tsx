import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { printable } from '../../core/base/printable.ts';
import {
  LARGE_OBJECTS,
  type MaskChoices,
  type MaskedColumn,
  type MaskExample,
} from '../../protocol/safe-copy.ts';
import { pick } from '../app/host.ts';
import { Icon } from '../components/icon.tsx';
import { SortedTable, type ListColumn, type Sort } from '../components/list-table.tsx';

const DESCRIPTIONS: Record<string, string> = {
  email: 'An address at example.com. The originals are looked for everywhere',
  phone: 'Other digits in the same layout. The originals are looked for everywhere',
  hash: 'For tokens and ids. The originals are looked for everywhere',
  first_name: 'Another first name',
  last_name: 'Another last name',
  name: 'Another full name',
  street: 'Another number and street',
  ip: 'A private address',
  date_shift: 'Up to 30 days earlier or later',
  noise: 'Up to 10% more or less',
  lorem: 'Filler text of about the same length',
  scrub: 'Replaces the originals of email, phone and hash columns inside it',
  erase: 'NULL, or empty where that is not allowed',
  keep: 'As it is, and not checked for originals',
};
const FOR_OBJECTS: Record<string, string> = {
  erase: 'Empties them',
  keep: 'Copies them, and checks them for originals',
};

export function maskOf({ name, mask }: MaskedColumn, choices: MaskChoices): string | undefined {
  return Object.hasOwn(choices, name) ? (choices[name] ?? undefined) : mask;
}

/** Null for no mask, and undefined if the user leaves. */
export function pickMask({ name, mask, fitting }: MaskedColumn): Promise<string | null | undefined> {
  const isColumn = name !== LARGE_OBJECTS;
  const masks = [...new Set([...(mask ? [mask] : []), ...fitting, ...(isColumn ? [null] : [])])];
  return pick(`Mask for ${isColumn ? name : 'large objects'}`, masks, (one) => ({
    label: one ?? 'No mask',
    description:
      one === null ? 'As it is, and checked for originals' : (isColumn ? DESCRIPTIONS : FOR_OBJECTS)[one],
  }));
}

function Text({ text, muted }: { text: string | undefined; muted?: boolean }): JSX.Element {
  const shown = printable(text ?? '');
  return (
    <span class={`ellipsis${muted ? ' muted' : ''}`} title={shown}>
      {shown}
    </span>
  );
}

interface MaskTableProps {
  columns: MaskedColumn[];
  choices: MaskChoices;
  examples: Record<string, MaskExample>;
  onChoose: (column: MaskedColumn) => void;
}

export function MaskTable({ columns, choices, examples, onChoose }: MaskTableProps): JSX.Element {
  const [sort, setSort] = useState<Sort>({ column: 'Mask', descending: false });
  const [chosen, setChosen] = useState<string>();
  const listColumns: ListColumn<MaskedColumn>[] = [
    {
      title: 'Column',
      sortBy: ({ name }) => name,
      cell: ({ name }) => <Text text={name === LARGE_OBJECTS ? 'Large objects' : name} />,
    },
    {
      title: 'Type',
      width: 120,
      optional: true,
      sortBy: ({ type }) => type,
      cell: ({ type }) => <Text text={type} muted />,
    },
    {
      title: 'Mask',
      width: 128,
      // By the suggestion, so that a row stays in place when the user changes it.
      sortBy: ({ mask }) => (mask ? 0 : 1),
      cell: (column) => {
        const mask = maskOf(column, choices);
        return (
          <span
            class={`mask-choice${mask ? '' : ' muted'}`}
            title={printable([mask, column.reason].filter(Boolean).join(': '))}
          >
            {mask?.startsWith('{') ? 'paths' : (mask ?? 'none')}
            <Icon name="chevron-down" />
          </span>
        );
      },
    },
    {
      title: 'Before',
      cell: ({ name, example }) => <Text text={examples[name]?.before ?? example} muted={!examples[name]} />,
    },
    {
      title: 'After',
      cell: ({ name }) =>
        examples[name] && (
          <Text text={examples[name].after ?? 'NULL'} muted={examples[name].after === null} />
        ),
    },
  ];
  return (
    <SortedTable
      label="Columns and their masks"
      columns={listColumns}
      rows={columns}
      isChosen={({ name }) => name === chosen}
      onChoose={({ name }) => setChosen(name)}
      onOpen={onChoose}
      sort={sort}
      onSort={setSort}
    />
  );
}
