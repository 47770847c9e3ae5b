import type { Entry } from '../archive/entry.ts';
import { append } from '../base/lists.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Table } from '../catalog/model.ts';
import { wordsIn } from '../sql/names.ts';
import type { PostgresError } from './connection.ts';
import type { EmbeddedDatabase } from './database.ts';
import { ancestry } from './relations.ts';

// SQLSTATE codes, or their classes.
const FOREIGN_KEY_VIOLATION = '23503';
const CHECK_VIOLATION = '23514';
/** A value or a constraint is at fault. */
const ABOUT_DATA = /^2[23]/;
/** Bad syntax, or a name that is missing or of the wrong kind. */
const ABOUT_NAMES = /^(42|3F|55000)/;
/** A feature, a file, a connection or room that this server lacks, or its own failure. */
const ABOUT_THE_SERVER = /^(0A|08|25|5[348]|F0|HV|XX)/;
/** These are installed beside a server, and no dump holds them. */
const INSTALLED =
  /^(language|tablespace|collation|access method|text search \w+|unrecognized configuration) /;
/** Definitions from this version on are known to load into the embedded one unchanged. */
const OLDEST_COMPATIBLE = 16;

/** What a trial restore has failed on so far, by which it tells the dump's faults from its own limits. */
export class FailureLog {
  /** The tables with bytes that are not text, which the server gets as longer text. */
  readonly undecoded = new Set<Table>();
  private readonly entries = new Map<number, Entry>();
  private readonly tables = new Map<Table, Entry[]>();
  private extension: Entry | undefined;

  private readonly isDataOnly: boolean;

  constructor(private readonly database: EmbeddedDatabase) {
    const { tables } = catalogOf(database.archive);
    this.isDataOnly = tables.length > 0 && tables.every(({ definition }) => !definition);
  }

  add(entry: Entry): void {
    this.entries.set(entry.id, entry);
    if (entry.type === 'EXTENSION') this.extension ??= entry;
    const table = this.tableOf(entry);
    if (table) append(this.tables, table, entry);
  }

  /** Why a real restore need not give this error: a sentence, or '' if the error says it. Undefined if it would. */
  limitBehind(entry: Entry, error: PostgresError): string | undefined {
    const { sqlState, message } = error;
    if (ABOUT_THE_SERVER.test(sqlState) || INSTALLED.test(message)) return '';
    if (entry.type === 'EXTENSION' || entry.type === 'SECURITY LABEL') return '';
    if (ABOUT_NAMES.test(sqlState) && this.isDataOnly) return 'The dump holds no definitions.';
    const cause = this.causeOf(entry, error);
    if (cause) return `It needs ${cause.reference.label}, which was not restored.`;
    if (ABOUT_DATA.test(sqlState)) return this.limitBehindData(entry, error);
    if (this.extension) return `It may need the extension ${this.extension.name}.`;

    // A missing object of the dump's own has its schema in the message.
    const version = parseInt(this.database.archive.header.serverVersion ?? '');
    if (version < OLDEST_COMPATIBLE && !/\w"?\."?\w.* does not exist/.test(message) && !error.context)
      return `It was written for PostgreSQL ${version}, and the embedded one is newer.`;
    return undefined;
  }

  /** The earlier failure that this one follows from. */
  private causeOf(entry: Entry, { sqlState, message }: PostgresError): Entry | undefined {
    const table = this.tableOf(entry);
    const failedOf = (tables: Table[]): Entry[] => tables.flatMap((one) => this.tables.get(one) ?? []);
    const keys = table?.foreignKeys.filter((key) => key.entry === entry || entry.hasData) ?? [];
    const ofTargets = failedOf(keys.flatMap(({ target }) => (target ? [target, ...target.descendants] : [])));
    if (sqlState === FOREIGN_KEY_VIOLATION)
      return ofTargets.find(({ type }) => type === 'TABLE DATA' || type === 'TABLE ATTACH');
    if (!ABOUT_NAMES.test(sqlState)) return undefined;
    const named = wordsIn(message.replace(/["']/g, ' '));
    return (
      entry.dependencies.map((id) => this.entries.get(id)).find(Boolean) ??
      ofTargets[0] ??
      failedOf(table ? [table] : []).find(({ type }) => type === 'TABLE') ??
      [...this.entries.values()].find(({ name }) => named.has(name.replace(/\(.*/s, '').split(' ').at(-1)!))
    );
  }

  private limitBehindData(entry: Entry, { sqlState, message }: PostgresError): string | undefined {
    const { schema } = this.database;
    const table = this.tableOf(entry);
    if (!table) return undefined;
    if (this.undecoded.has(table) && sqlState.startsWith('22'))
      return 'The table has bytes that are not text, which the embedded PostgreSQL cannot hold.';
    if (sqlState === FOREIGN_KEY_VIOLATION && entry.hasData && !entry.raw('copySql'))
      return 'The rows of a script are loaded table by table, which may not be its own order.';
    const changed = [table, ...table.foreignKeys.flatMap(({ target }) => target ?? [])].flatMap((one) => [
      ...(schema.columnChanges.get(one) ?? []),
    ]);
    const used = wordsIn(entry.text('sql'), entry.standardStrings);
    const change = changed.find(([column]) => used.has(column));
    if (change) return change[1];

    const { collation, hasCollation } = this.database.settings();
    const isOrderedByText =
      sqlState === CHECK_VIOLATION &&
      message.includes('partition') &&
      ancestry(table).some((one) => this.hasTextRanges(one));
    return isOrderedByText && !(hasCollation && collation.isExact)
      ? "The partitions go by the order of text, and the embedded PostgreSQL lacks the database's collation."
      : undefined;
  }

  private hasTextRanges(table: Table): boolean {
    const key = wordsIn(/PARTITION BY RANGE(.*)/is.exec(table.definition?.text('sql') ?? '')?.[1] ?? '');
    const catalog = catalogOf(this.database.archive);
    return table.columns.some(
      ({ name, type }) => key.has(name) && /text|char/.test(catalog.baseType(type, table).name),
    );
  }

  private tableOf(entry: Entry): Table | undefined {
    return catalogOf(this.database.archive).tableOf(entry);
  }
}
