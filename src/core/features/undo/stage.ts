import { MiB } from '../../base/bytes.ts';
import type { Job } from '../../base/job.ts';
import { append, groupBy } from '../../base/lists.ts';
import { quoteName } from '../../base/quoting.ts';
import type { ForeignKey, Key, Table } from '../../catalog/model.ts';
import { storedColumns } from '../../rows/columns.ts';
import { NULL_FIELD } from '../../rows/copy-text.ts';
import { sqlValue } from '../../rows/spellings.ts';
import { rootOf, withPartitionParents } from '../../script/family.ts';
import { relationOf } from '../../script/live-script.ts';
import { isTemporal } from '../subset/links.ts';
import { ROLES, type Role, type RowSource, type Undo } from './model.ts';
import { clears, isGenerated, isNotNull, matchKeyOf, overlaps, sharesKeys } from './tables.ts';

const STATEMENT_LENGTH = 1 * MiB;

/** A foreign key that the script has to satisfy, or whose link it can restore. */
export interface Reference {
  key: ForeignKey & { target: Table };
  /** The stages from which rows can be put back into its target. */
  targets: Stage[];
  /** For a key that clears links: columns that say whether the live database lacks the target, and will get it back. */
  gone: string;
  back: string;
}

/**
 * A temporary table with the dump's rows for one live table. The script first decides about each row, in the columns
 * whose names start with `#`, and changes the live table afterwards:
 *
 *   #id            unique among all stages
 *   #role          a `Role`
 *   #do, #why      insert, update, skip or conflict, and the words for it in the report
 *   #table, #ctid  where its live row is, if it has one
 */
export class Stage {
  readonly name: string;
  readonly counts = { chosen: 0, cascade: 0, link: 0 };
  /** Finds the live row, unless it has a NULL. Other rows are found by their values. */
  readonly key: Key | undefined;
  readonly hasIdentity: boolean;
  readonly inserts: boolean;
  readonly references: Reference[];
  /** The unique keys that its rows can clash on. */
  readonly uniqueKeys: Key[];
  /** The columns that the script has values for. */
  readonly loaded: string[];
  /** Those that it computes. */
  readonly generated: string[];
  /** Those that it takes from the live row, as they share a key with a column that is put back. */
  readonly copied: string[];
  /** The columns for `hasNewValues`. */
  readonly newValues: string[];

  constructor(
    readonly table: Table,
    readonly sources: readonly RowSource[],
    private readonly change: Undo['change'],
    index: number,
  ) {
    this.name = `pg_temp.undo_${index + 1}`;
    for (const source of sources) for (const role of ROLES) this.counts[role] += source.counts[role];
    const changed = change.kind === 'columns' ? change.columns : [];
    this.key = matchKeyOf(table, changed);
    this.hasIdentity = this.key !== undefined && isNotNull(table, this.key);
    this.inserts = change.kind === 'deleted' && this.counts.chosen + this.counts.cascade > 0;

    const isStored = (name: string): boolean => !isGenerated(table, name);
    const isAffected = ({ columns }: Key): boolean =>
      this.inserts || (overlaps(columns, changed) && columns.every(isStored));
    this.uniqueKeys = table.keys.filter(
      (key) => isAffected(key) && key.columns.join() !== this.key?.columns.join(),
    );
    this.references = table.foreignKeys
      .filter(isCheckable)
      .filter((key) => isAffected(key) || (change.kind === 'deleted' && clears(key)))
      .map((key, at) => ({ key, targets: [], gone: `"#gone${at + 1}"`, back: `"#back${at + 1}"` }));

    const checked = [...this.uniqueKeys, ...this.references.map(({ key }) => key)].flatMap(
      (key) => key.columns,
    );
    const needed = [...(this.key?.columns ?? []), ...(change.kind === 'columns' ? changed : checked)];
    this.generated = [...new Set(needed.filter((name) => !isStored(name)))];
    const needsAll = this.inserts || !this.hasIdentity || this.generated.length > 0;
    this.loaded = storedColumns(table).flatMap(({ name }) => (needsAll || needed.includes(name) ? name : []));
    this.copied = [...new Set(checked.filter((name) => !needed.includes(name)))];
    const hasNewValues = change.kind === 'columns' && change.hasNewValues;
    this.newValues = hasNewValues ? changed.map((_, at) => `#new${at + 1}`) : [];
  }

  /** The live table, for a FROM clause. */
  get live(): string {
    return relationOf(this.table);
  }

  /** The keys whose links can be restored. */
  get links(): Reference[] {
    return this.references.filter(({ key, targets }) => clears(key) && targets.length > 0);
  }

  /** The columns that it can set in rows that exist. */
  get updated(): readonly string[] {
    if (this.change.kind === 'columns') return this.change.columns;
    return [...new Set(this.links.flatMap(({ key }) => key.onDelete!.columns))];
  }

  /** Its columns get the types of the live ones. `coalesce` takes off domains, which may refuse a NULL. */
  create(): string {
    const select = (name: string, as = name): string =>
      `coalesce(${quoteName(name)}, NULL) AS ${quoteName(as)}`;
    const given = [
      ...this.loaded.map((name) => select(name)),
      ...this.newValues.map((name, at) => select(this.updated[at]!, name)),
    ];
    const others = [...this.generated, ...this.copied].filter((name) => !this.loaded.includes(name));
    const own = [
      `0::bigint AS "#id", ''::text AS "#role", ''::text AS "#do", ''::text AS "#why"`,
      `tableoid AS "#table", ctid AS "#ctid"`,
      ...this.references.flatMap(({ key, gone, back }) =>
        clears(key) ? `false AS ${gone}, false AS ${back}` : [],
      ),
      ...others.map((name) => select(name)),
    ];
    const create = (name: string, columns: string[]): string =>
      `CREATE TEMP TABLE ${name} ON COMMIT DROP AS SELECT\n  ${columns.join(',\n  ')}\nFROM ${this.live} WITH NO DATA;\n`;
    return create(`${this.name}_row`, given) + create(this.name, [...given, ...own]);
  }

  /**
   * The rows, as INSERTs of arrays of records. That loads almost as fast as COPY, but any client can run it, and after
   * an error psql cannot mistake rows for commands.
   */
  async *load(
    ids: { last: number },
    onRows: (role: Role, rows: string[][]) => void,
    job: Job,
  ): AsyncGenerator<string> {
    const waiting = new Map<Role, { records: string[]; length: number }>();
    const flush = (role: Role): string => {
      const { records } = waiting.get(role)!;
      waiting.delete(role);
      const first = ids.last;
      ids.last += records.length;
      const verdict = this.inserts && role !== 'link' ? `'insert', 'inserted'` : `'skip', '${this.notFound}'`;
      return `INSERT INTO ${this.name} SELECT *, ${first} + row_number() OVER (), '${role}', ${verdict} FROM unnest(ARRAY[\n${records.join(',\n')}\n]::${this.name}_row[]);\n`;
    };
    for (const source of this.sources) {
      for await (const { role, rows } of source.read(this.loaded, job)) {
        onRows(role, rows);
        for (const fields of rows) {
          if (!waiting.has(role)) waiting.set(role, { records: [], length: 0 });
          const batch = waiting.get(role)!;
          const record = sqlValue(`(${fields.map(recordField).join(',')})`);
          batch.records.push(record);
          if ((batch.length += record.length) > STATEMENT_LENGTH) yield flush(role);
        }
      }
    }
    for (const role of [...waiting.keys()]) yield flush(role);
  }

  private get notFound(): string {
    return this.hasIdentity ? 'deleted since' : 'deleted, changed or no longer to be told apart';
  }
}

/** The last column of a temporal key is a period, which the server alone checks. */
function isCheckable(key: ForeignKey): key is Reference['key'] {
  return (
    !!key.target && !key.notEnforced && !isTemporal(key) && key.columns.length === key.targetColumns.length
  );
}

/** It stays a field, with the escapes of COPY. */
function recordField(field: string): string {
  if (field === NULL_FIELD) return '';
  return /^[^"\\(),]+$/.test(field) ? field : `"${field.replace(/"|\\\\/g, '$&$&')}"`;
}

export function stagesOf({ sources, change }: Undo): Stage[] {
  const viaRoot = new Set([...new Set(sources.map(({ table }) => rootOf(table)))].filter(sharesKeys));
  const byTable = groupBy(sources, ({ table }) => (viaRoot.has(rootOf(table)) ? rootOf(table) : table));
  const stages = [...byTable].map(([table, own], index) => new Stage(table, own, change, index));
  const inserting = new Map<Table, Stage[]>();
  for (const stage of stages.filter(({ inserts }) => inserts))
    for (const table of withPartitionParents(stage.table)) append(inserting, table, stage);
  for (const reference of stages.flatMap(({ references }) => references))
    reference.targets = inserting.get(reference.key.target) ?? [];
  return stages;
}
