import type { EntryLabel } from '../../protocol/dump.ts';
import type { Failure } from '../../protocol/rpc.ts';
import type { CellMatch, Excerpt, SearchFinding, SearchOutcome } from '../../protocol/search-findings.ts';

/** A heading has a `count` of all its matches. `listed` of them are beneath it. */
type Content =
  | { kind: 'table'; table: EntryLabel; count: number }
  | { kind: 'column'; name: string; count: number; listed: number }
  | { kind: 'definitions' | 'largeObjects'; count: number; listed: number }
  | { kind: 'cell'; table: EntryLabel; match: CellMatch }
  | Extract<SearchFinding, { excerpt: Excerpt }>;

/** One line of the tree of results. Its key stays the same as more are found. */
export type ResultLine = Content & { key: string; level: number; parent?: string };

interface TableResults {
  table: EntryLabel;
  columns: Map<string, { matches: CellMatch[]; count: number }>;
  count: number;
}

/** What a search has found so far, grouped by table and column. */
export class Results {
  readonly damage: Failure[] = [];
  cells = 0;
  readonly tables = new Map<number, TableResults>();
  unlisted: SearchOutcome['unlisted'] = { definition: 0, largeObject: 0 };
  private listedCells = 0;
  private readonly objects = { definition: [] as Content[], largeObject: [] as Content[] };

  get definitions(): number {
    return this.objects.definition.length + this.unlisted.definition;
  }

  get largeObjects(): number {
    return this.objects.largeObject.length + this.unlisted.largeObject;
  }

  get total(): number {
    return this.cells + this.definitions + this.largeObjects;
  }

  get listed(): number {
    return this.listedCells + this.objects.definition.length + this.objects.largeObject.length;
  }

  add(finding: SearchFinding): void {
    if (finding.kind === 'damage') this.damage.push(finding.failure);
    else if (finding.kind !== 'cells') this.objects[finding.kind].push(finding);
    else {
      const { table, matches, counts } = finding;
      const group: TableResults = this.tables.get(table.id) ?? { table, columns: new Map(), count: 0 };
      this.tables.set(table.id, group);
      for (const [name, count] of counts) {
        const column = group.columns.get(name) ?? { matches: [], count: 0 };
        group.columns.set(name, column);
        column.count += count;
        group.count += count;
        this.cells += count;
      }
      for (const match of matches) group.columns.get(match.column)!.matches.push(match);
      this.listedCells += matches.length;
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
    const addObjects = (kind: 'definitions' | 'largeObjects', objects: Content[]): void => {
      const count = this[kind];
      const heading = count > 0 && add(kind, { kind, count, listed: objects.length });
      if (heading) objects.forEach((found, at) => add(`${at}`, found, heading));
    };

    addObjects('definitions', this.objects.definition);
    for (const { table, columns, count } of this.tables.values()) {
      const tableLine = add(`${table.id}`, { kind: 'table', table, count });
      for (const [at, [name, { matches, count }]] of tableLine ? [...columns].entries() : []) {
        const columnLine = add(`${at}`, { kind: 'column', name, count, listed: matches.length }, tableLine);
        if (columnLine)
          for (const match of matches) add(`${match.row}`, { kind: 'cell', table, match }, columnLine);
      }
    }
    addObjects('largeObjects', this.objects.largeObject);
    return lines;
  }
}
