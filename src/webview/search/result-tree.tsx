import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatCount } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import { kindOf } from '../../protocol/kinds.ts';
import type { LargeObjectArgs } from '../../protocol/large-objects.ts';
import type { DataArgs } from '../../protocol/rows.ts';
import type { Excerpt } from '../../protocol/search-findings.ts';
import { useNavigation } from '../app/context.ts';
import { EntryName } from '../components/entry-name.tsx';
import { Icon } from '../components/icon.tsx';
import { VirtualList } from '../components/virtual-list.tsx';
import type { ResultLine, Results } from './results.ts';

const INDENT = 16;

interface ResultTreeProps {
  results: Results;
  /** Changes whenever `results` has grown. */
  version: number;
  /** The keys of the lines whose children are hidden. */
  collapsed: ReadonlySet<string>;
  onCollapse: (collapsed: ReadonlySet<string>) => void;
}

export function ResultTree({ results, version, collapsed, onCollapse }: ResultTreeProps): JSX.Element {
  const { go } = useNavigation();
  const [chosen, setChosen] = useState<string>();
  const lines = useMemo(() => results.lines(collapsed), [results, version, collapsed, results.unlisted]);
  const cursor = useMemo(() => lines.findIndex((line) => line.key === chosen), [lines, chosen]);
  const isExpanded = (line: ResultLine): boolean | undefined =>
    'count' in line ? !collapsed.has(line.key) : undefined;

  const open = (line: ResultLine): void => {
    if (line.kind === 'definition') return go({ view: 'definition', entry: line.entry.id });
    if (line.kind === 'largeObject')
      return go({ view: 'largeObjects', args: { oid: line.oid } satisfies LargeObjectArgs });
    if (line.kind === 'cell') {
      const args: DataArgs = {
        row: line.match.row,
        column: line.match.column,
        where: [],
        withChildren: false,
      };
      return go({ view: 'data', entry: line.table.id, args });
    }
    const toggled = new Set(collapsed);
    if (!toggled.delete(line.key)) toggled.add(line.key);
    onCollapse(toggled);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const line = lines[cursor];
    if (!line) return;
    const expanded = isExpanded(line);
    if (event.key === 'ArrowLeft') return expanded ? open(line) : setChosen(line.parent ?? line.key);
    if (event.key !== 'ArrowRight' || expanded === undefined) return;
    if (expanded) setChosen(lines[cursor + 1]?.key);
    else open(line);
  };

  return (
    <VirtualList
      role="tree"
      label="Search results"
      count={lines.length}
      cursor={cursor}
      onCursor={(index) => setChosen(lines[index]!.key)}
      onOpen={(index) => open(lines[index]!)}
      onKeyDown={onKeyDown}
      row={(index, attributes) => {
        const line = lines[index]!;
        const expanded = isExpanded(line);
        return (
          <div
            class="list-row result"
            role="treeitem"
            aria-level={line.level}
            aria-expanded={expanded}
            {...attributes}
          >
            <span class="result-twistie" style={{ width: line.level * INDENT }}>
              {expanded !== undefined && <Icon name={expanded ? 'chevron-down' : 'chevron-right'} />}
            </span>
            <LineContent line={line} />
            {'count' in line && <span class="result-count">{formatCount(line.count)}</span>}
            {'listed' in line && line.listed < line.count && (
              <span class="list-note ellipsis">{formatCount(line.listed)} listed</span>
            )}
          </div>
        );
      }}
    />
  );
}

function LineContent({ line }: { line: ResultLine }): JSX.Element {
  switch (line.kind) {
    case 'definitions':
      return (
        <>
          <Icon name="code" /> Definitions
        </>
      );
    case 'definition':
      return (
        <>
          <Icon name={kindOf(line.entry.type).icon} label={printable(line.entry.type.toLowerCase())} />
          <EntryName of={line.entry} />
          <MatchText of={line.excerpt} />
        </>
      );
    case 'largeObjects':
      return (
        <>
          <Icon name="file-binary" /> Large objects
        </>
      );
    case 'largeObject':
      return (
        <>
          <span class="result-row muted">OID {line.oid}</span>
          <MatchText of={line.excerpt} />
        </>
      );
    case 'table':
      return (
        <>
          <Icon name="table" />
          <EntryName of={line.table} />
          {line.table.database !== undefined && <span class="muted">{printable(line.table.database)}</span>}
        </>
      );
    case 'column':
      return (
        <>
          <Icon name="symbol-field" />
          <span class="ellipsis">{printable(line.name)}</span>
        </>
      );
    case 'cell':
      return (
        <>
          <span class="result-row muted">row {formatCount(line.match.row + 1)}</span>
          <MatchText of={line.match.excerpt} />
        </>
      );
  }
}

function MatchText({ of: { before, match, after } }: { of: Excerpt }): JSX.Element {
  return (
    <span class="result-text ellipsis">
      {printable(before)}
      <mark>{printable(match)}</mark>
      {printable(after)}
    </span>
  );
}
