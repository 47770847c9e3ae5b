import type { EntryLabel } from '../../protocol/dump.ts';
import type { Failure } from '../../protocol/rpc.ts';
import type { CellMatch, Excerpt, SearchFinding } from '../../protocol/search.ts';

type Content =
  | { kind: 'table'; table: EntryLabel; count: number; more: boolean }
  | { kind: 'column'; name: string; count: number }
  | { kind: 'definitions'; count: number }
  | { kind: 'cell'; table: EntryLabel; match: CellMatch }
  | { kind: 'definition'; entry: EntryLabel; excerpt: Excerpt };

/** One line of the tree of results. Its key stays the same as more are found. */
export type ResultLine = Content & { key: string; level: number; parent?: string };

interface TableResults {
  table: EntryLabel;
  columns: Map<string, CellMatch[]>;
  count: number;
  more: boolean;
}

/** What a search has found so far, grouped by table and column. */
export class Results {
  readonly damage: Failure[] = [];
  cells = 0;
  readonly tables = new Map<number, TableResults>();
  readonly definitions: { entry: EntryLabel; excerpt: Excerpt }[] = [];

  add(finding: SearchFinding): void {
    if (finding.kind === 'damage') this.damage.push(finding.failure);
    else if (finding.kind === 'definition') this.definitions.push(finding);
    else {
      const { table, matches, more } = finding;
      const group = this.tables.get(table.id) ?? {
        table,
        columns: new Map<string, CellMatch[]>(),
        count: 0,
        more,
      };
      this.tables.set(table.id, Object.assign(group, { count: group.count + matches.length, more }));
      this.cells += matches.length;
      for (const match of matches) {
        if (!group.columns.has(match.column)) group.columns.set(match.column, []);
        group.columns.get(match.column)!.push(match);
      }
    }
  }

  /** Collapsing these leaves a summary: each table and column, with its count. */
  keysAboveMatches(): Set<string> {
    return new Set(this.lines(new Set()).flatMap((line) => ('count' in line ? [] : line.parent!)));
  }

  /** Definitions come first, as they are found first: later results then only add lines below. */
  lines(collapsed: ReadonlySet<string>): ResultLine[] {
    const lines: ResultLine[] = [];
    /** Gives the line if its children are to show. */
    const add = (name: string, content: Content, parent?: ResultLine): ResultLine | undefined => {
      const line = {
        ...content,
        key: `${parent?.key ?? ''}/${name}`,
        level: (parent?.level ?? 0) + 1,
        parent: parent?.key,
      };
      lines.push(line);
      return collapsed.has(line.key) ? undefined : line;
    };
    const { length: count } = this.definitions;
    const heading = count > 0 && add('definitions', { kind: 'definitions', count });
    if (heading)
      for (const found of this.definitions)
        add(`${found.entry.id}`, { ...found, kind: 'definition' }, heading);

    for (const { table, columns, count, more } of this.tables.values()) {
      const tableLine = add(`${table.id}`, { kind: 'table', table, count, more });
      for (const [at, [name, matches]] of tableLine ? [...columns].entries() : []) {
        const columnLine = add(`${at}`, { kind: 'column', name, count: matches.length }, tableLine);
        if (columnLine)
          for (const match of matches) add(`${match.row}`, { kind: 'cell', table, match }, columnLine);
      }
    }
    return lines;
  }
}
