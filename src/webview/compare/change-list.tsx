import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatCount } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import type { Counts, ObjectChange } from '../../core/base/results.ts';
import { changedRows, describeOutcome, type DataLine } from '../../protocol/compare.ts';
import { kindOf } from '../../protocol/kinds.ts';
import { EntryName } from '../components/entry-name.tsx';
import { Icon } from '../components/icon.tsx';
import { VirtualList } from '../components/virtual-list.tsx';

interface ChangeListProps {
  data: DataLine[];
  schema: ObjectChange[];
  /** The table whose rows are shown. */
  shown: DataLine | undefined;
  onData: (line: DataLine) => void;
  onSchema: (index: number) => void;
}

type Group = 'Data' | 'Schema';
type Item = { key: string; group: Group } & (
  { count: number } | { data: DataLine } | { change: ObjectChange; index: number }
);

const SIGNS = { added: '+', removed: '−', changed: '±' };
const DATA_TYPES = { table: 'TABLE', sequences: 'SEQUENCE', 'large objects': 'BLOB' };

/** Tables first: moving to one shows its rows. A click or Enter on an object opens the diff editor. */
export function ChangeList({ data, schema, shown, onData, onSchema }: ChangeListProps): JSX.Element {
  const [collapsed, setCollapsed] = useState({ Data: false, Schema: false });
  const [chosen, setChosen] = useState<string>();
  const items = useMemo(() => {
    const section = (group: Group, children: Item[]): Item[] =>
      children.length === 0
        ? []
        : [{ key: group, group, count: children.length }, ...(collapsed[group] ? [] : children)];
    return [
      ...section(
        'Data',
        data.map((line) => ({ key: `data ${line.index}`, group: 'Data', data: line })),
      ),
      ...section(
        'Schema',
        schema.map((change, index) => ({ key: `schema ${index}`, group: 'Schema', change, index })),
      ),
    ];
  }, [data, schema, collapsed]);
  const current = chosen?.startsWith('data') || !chosen ? `data ${shown?.index}` : chosen;
  const cursor = useMemo(() => items.findIndex(({ key }) => key === current), [items, current]);

  function open(item: Item): void {
    if ('count' in item) setCollapsed({ ...collapsed, [item.group]: !collapsed[item.group] });
    else if ('change' in item) onSchema(item.index);
  }
  function onCursor(index: number): void {
    const item = items[index]!;
    setChosen(item.key);
    if ('data' in item) onData(item.data);
  }
  function onKeyDown({ key }: KeyboardEvent): void {
    const item = items[cursor];
    if (!item || (key !== 'ArrowLeft' && key !== 'ArrowRight')) return;
    if ('count' in item) setCollapsed({ ...collapsed, [item.group]: key === 'ArrowLeft' });
    else if (key === 'ArrowLeft') setChosen(item.group);
  }

  return (
    <div class="compare-list">
      <VirtualList
        role="tree"
        label="Differences"
        count={items.length}
        cursor={cursor}
        onCursor={onCursor}
        onOpen={(index) => open(items[index]!)}
        onKeyDown={onKeyDown}
        row={(index, attributes) => {
          const item = items[index]!;
          const isGroup = 'count' in item;
          return (
            <div
              class={`list-row compare-item${isGroup ? ' heading' : ''}`}
              role="treeitem"
              aria-level={isGroup ? 1 : 2}
              aria-expanded={isGroup ? !collapsed[item.group] : undefined}
              {...attributes}
            >
              {isGroup && (
                <>
                  <Icon name={collapsed[item.group] ? 'chevron-right' : 'chevron-down'} />
                  {item.group} <span class="muted">{formatCount(item.count)}</span>
                </>
              )}
              {'data' in item && <DataItem line={item.data} />}
              {'change' in item && <SchemaItem change={item.change} />}
            </div>
          );
        }}
      />
    </div>
  );
}

function DataItem({ line }: { line: DataLine }): JSX.Element {
  const side = line.status === 'compared' ? undefined : line.side;
  const isFault = line.status === 'damaged' || line.status === 'incomparable';
  return (
    <>
      <Icon name={isFault ? 'error' : kindOf(DATA_TYPES[line.kind]).icon} />
      <EntryName of={line} />
      <span class="list-note ellipsis">{printable(line.database ?? '')}</span>
      {line.status === 'compared' && changedRows(line) > 0 ? (
        <CountSigns counts={line} />
      ) : (
        <span class="muted compare-remark" title={printable(describeOutcome(line))}>
          {
            {
              compared: 'partly compared',
              added: 'only in new',
              removed: 'only in old',
              absent: `not in ${side}`,
              unpopulated: `unpopulated in ${side}`,
              damaged: 'damaged',
              incomparable: 'not compared',
            }[line.status]
          }
        </span>
      )}
    </>
  );
}

function CountSigns({ counts }: { counts: Counts }): JSX.Element {
  const kinds = (['added', 'removed', 'changed'] as const).filter((kind) => counts[kind] > 0);
  return (
    <>
      {kinds.map((kind) => {
        const label = `${formatCount(counts[kind])} ${kind}`;
        return (
          <span class={`compare-mark ${kind}`} role="img" aria-label={label} title={label}>
            {SIGNS[kind]}
            {formatCount(counts[kind])}
          </span>
        );
      })}
    </>
  );
}

function SchemaItem({ change }: { change: ObjectChange }): JSX.Element {
  const type = change.type === 'ACL' ? 'privileges' : change.type.toLowerCase();
  return (
    <>
      <Icon name={kindOf(change.type).icon} />
      <EntryName of={change} />
      <span class="list-note ellipsis">
        {printable([change.only ?? type, change.database].filter(Boolean).join(' in '))}
      </span>
      <span class={`compare-mark ${change.change}`}>{change.change}</span>
    </>
  );
}
