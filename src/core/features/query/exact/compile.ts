import type { Archive } from '../../../archive/archive.ts';
import type { Notice } from '../../../base/errors.ts';
import { catalogOf } from '../../../catalog/catalog.ts';
import type { Column, Table } from '../../../catalog/model.ts';
import { collationNotice, DEFAULT_ZONE_NOTICE } from '../../../postgres/answer.ts';
import { typeOf } from '../../../postgres/column-types.ts';
import { hasByteOrder, isInUtc, type DatabaseSettings } from '../../../postgres/settings.ts';
import { tokenAt, tokenize, type Token } from '../../../sql/tokens.ts';
import type { ResultColumn } from '../result-columns.ts';
import { ExpressionReader, type ExpressionScope } from './expressions.ts';
import * as operations from './operations.ts';
import { check, NotListed, type ExactSettings, type Operand } from './operations.ts';

/** A table in FROM. */
export interface ExactSource {
  table: Table;
  alias: string;
  /** Its name in the compiled SQL, which gives it the columns `v0`, `v1` and so on. */
  name: string;
  columns: { name: string; converted: boolean }[];
}

/** A query whose answer in DuckDB is PostgreSQL's, unless it fails. */
export interface ExactQuery {
  /** DuckDB's SQL, over the names of the sources. */
  sql: string;
  sources: ExactSource[];
  columns: ResultColumn[];
  /** Whether the query fixes the order of its rows. If not, a server's order depends on its plan. */
  ordered: boolean;
  /** Whether LIMIT or OFFSET picks among them. */
  limited: boolean;
  /** The same as PostgreSQL's answer would carry. */
  notices: Notice[];
}

/**
 * Compiles a query for DuckDB, if it is built wholly from what `operations.ts` lists. It reads PostgreSQL's dialect
 * and starts neither engine. The archive must be loaded.
 */
export function compileExact(
  sql: string,
  archive: Archive,
  settings: DatabaseSettings,
): ExactQuery | undefined {
  try {
    // The tokenizer forgives a comment that is not closed.
    check(!/\/\*|\0/.test(sql));
    return new SelectCompiler(sql, archive, settings).compile();
  } catch (error) {
    if (error instanceof NotListed) return undefined;
    throw error;
  }
}

class SelectCompiler implements ExpressionScope {
  readonly settings: ExactSettings;
  private readonly notices = new Map<string, Notice>();
  private readonly reader: ExpressionReader;
  private readonly sources: ExactSource[] = [];
  private readonly routines = new Set<string>();
  private outputs: Operand[] = [];

  constructor(
    sql: string,
    private readonly archive: Archive,
    private readonly database: DatabaseSettings,
  ) {
    const { datestyle = 'ISO', extra_float_digits: floatDigits } = database.parameters;
    check(/^iso\b/i.test(datestyle) && database.encoding !== 'SQL_ASCII');
    this.settings = {
      utc: isInUtc(database),
      textOrder: () => this.textOrder(),
      shortestFloats: floatDigits === undefined && parseInt(archive.header.serverVersion ?? '') >= 12,
    };
    this.reader = new ExpressionReader(sql, this);
    for (const { type, name } of archive.entries) {
      check(type !== 'OPERATOR' && type !== 'CAST');
      if (type === 'FUNCTION' || type === 'AGGREGATE') this.routines.add(/^"?([^"(]*)/.exec(name)![1]!);
    }
  }

  overloads(name: string): boolean {
    return this.routines.has(name);
  }

  column(path: readonly string[]): Operand {
    const [name, alias, schema] = path.toReversed();
    const found = this.sources
      .filter((source) => alias === undefined || source.alias === alias)
      .flatMap((source) =>
        source.table.columns.flatMap((column) => (column.name === name ? { source, column } : [])),
      );
    check(found.length === 1 && schema === undefined);
    return this.use(found[0]!.source, found[0]!.column);
  }

  compile(): ExactQuery {
    const { reader, settings } = this;
    reader.expect('select');
    const distinct = reader.accept('distinct');
    // The select list can be read only once its tables are known.
    const list = reader.token;
    reader.until('from');
    const listEnd = reader.token;
    reader.expect('from');
    const from = this.from();
    const where = reader.accept('where') ? `WHERE ${operations.truth(reader.expression())}` : '';
    this.outputs = this.selectList(list, listEnd);

    const groups = reader.accept('group', 'by') ? reader.separated(() => this.key('input')) : [];
    const having = reader.accept('having') ? `HAVING ${operations.truth(reader.expression())}` : '';
    const sorts = reader.accept('order', 'by') ? reader.separated(() => this.sort()) : [];
    const limits = ['limit', 'offset'].flatMap((word) =>
      reader.accept(word) ? `${word} ${this.count()}` : [],
    );
    reader.accept(';');
    check(!reader.token);

    const { outputs } = this;
    const placeOf = (operand: Operand, among: Operand[]): number =>
      among.findIndex(({ sql }) => sql === operand.sql);
    const hidden = sorts.map(({ key }) => key).filter((key) => placeOf(key, outputs) < 0);
    check([...groups, ...(distinct ? outputs : [])].every(operations.isConverted));
    check(!distinct || hidden.length === 0);
    const all = [...outputs, ...hidden];
    const groupList = groups.map((key) => placeOf(key, all) + 1 || key.sql);
    const sortList = sorts.map(
      ({ key, how }) => `${operations.sortKey(key, `o${placeOf(key, all)}`, settings)} ${how}`,
    );
    const sql = `SELECT ${outputs.map((_, at) => `o${at}`).join()} FROM (
      SELECT ${distinct ? 'DISTINCT' : ''} ${all.map(({ sql }, at) => `${sql} AS o${at}`).join()} FROM ${from} ${where}
      ${groups.length > 0 ? `GROUP BY ${groupList.join()}` : ''} ${having})
      ${sorts.length > 0 ? `ORDER BY ${sortList.join()}` : ''} ${limits.join(' ')}`;

    const sorted = (keys: Operand[]): boolean =>
      keys.every((key) => sorts.some((sort) => sort.key.sql === key.sql));
    const grouped = groups.length > 0 || having !== '' || reader.sawAggregate;
    const ordered =
      sorted(outputs) || (!distinct && (grouped ? sorted(groups) : this.isInOwnOrder(sorts.length, sorted)));
    const columns = outputs.map(({ name = '?column?', typeName, category }) => ({
      name,
      typeName,
      category,
    }));
    return {
      sql,
      sources: this.sources,
      columns,
      ordered,
      limited: limits.length > 0,
      notices: [...this.notices.values()],
    };
  }

  private textOrder(): ReturnType<ExactSettings['textOrder']> {
    const { database } = this;
    const { cluster, isExact, name } = database.collation;
    if (!hasByteOrder(database))
      return (cluster === 'icu' ? isExact : name.startsWith('en_')) ? 'root' : 'other';
    const notice = collationNotice(database);
    if (notice) this.notices.set(notice.code, notice);
    return 'bytes';
  }

  /** Whether the rows are those of one table, as it stores them or sorted by its key. */
  private isInOwnOrder(sorts: number, sorted: (keys: Operand[]) => boolean): boolean {
    const [source, another] = this.sources;
    const { children, primaryKey } = source!.table;
    if (another || children.length > 0) return false;
    const isUsed = (name: string): boolean => source!.columns.some((column) => column.name === name);
    const key = primaryKey?.columns.every(isUsed) ? primaryKey.columns : undefined;
    return sorts === 0 || (key !== undefined && sorted(key.map((name) => this.column([name]))));
  }

  private from(): string {
    const { reader } = this;
    let sql = this.source();
    for (;;) {
      const left = reader.accept('left', 'join') || reader.accept('left', 'outer', 'join');
      if (!left && !reader.accept('join') && !reader.accept('inner', 'join')) return sql;
      sql += ` ${left ? 'LEFT' : 'INNER'} JOIN ${this.source()}`;
      reader.expect('on');
      sql += ` ON ${operations.truth(reader.expression())}`;
    }
  }

  private source(): string {
    const { reader, sources } = this;
    const [name, schema, database] = reader.names().reverse();
    check(database === undefined && !name!.startsWith('pg_'));
    const { name: current, parameters } = this.database;
    const searchPath = [...tokenize(parameters.search_path ?? 'public')].map(({ value }) => value);
    const named = catalogOf(this.archive).tables.filter(
      (table) => table.name === name && (table.database ?? current) === current,
    );
    const [table, another] =
      (schema === undefined ? searchPath : [schema])
        .map((wanted) => named.filter((table) => (table.schema || 'public') === wanted))
        .find((tables) => tables.length > 0) ?? [];
    check(table?.kind === 'table' && table.definition && !another);

    const aliased = reader.accept('as') || reader.atName();
    check(!aliased || reader.atName());
    const alias = aliased ? reader.next()!.value : name!;
    check(sources.every((source) => source.alias !== alias));
    sources.push({ table, alias, name: `source${sources.length}`, columns: [] });
    return sources.at(-1)!.name;
  }

  private use(source: ExactSource, column: Column): Operand {
    const { name, type, generated } = column;
    check(generated === undefined && type !== undefined);
    const base = typeOf(catalogOf(this.archive), source.table, column);
    const known = source.columns.findIndex((column) => column.name === name);
    const sql = `${source.name}.v${known < 0 ? source.columns.length : known}`;
    const operand = operations.column(sql, name, base, this.settings);
    if (operand.kind === 'timestamptz' && !this.database.hasTimeZone)
      this.notices.set(DEFAULT_ZONE_NOTICE.code, DEFAULT_ZONE_NOTICE);
    if (known < 0) source.columns.push({ name, converted: operations.isConverted(operand) });
    return operand;
  }

  private selectList(start: Token | undefined, end: Token | undefined): Operand[] {
    const { reader } = this;
    const rest = reader.token;
    reader.token = start;
    const outputs = reader.separated(() => this.output()).flat();
    check(reader.token?.start === end?.start);
    reader.token = rest;
    check(outputs.length > 0 && outputs.every((output) => operations.isShowable(output, this.settings)));
    return outputs;
  }

  private output(): Operand[] {
    const { reader } = this;
    if (reader.operator('*'))
      return this.sources.flatMap((source) => source.table.columns.map((column) => this.use(source, column)));
    const operand = reader.expression();
    if (!reader.accept('as')) return [operand];
    check(reader.atName());
    return [{ ...operand, name: reader.next()!.value }];
  }

  /** An item of GROUP BY or ORDER BY. They differ in whether a bare name is first a table's column or the result's. */
  private key(prefer: 'input' | 'output'): Operand {
    const { reader, outputs } = this;
    const { token } = reader;
    check(token && !reader.at('('));
    const following = tokenAt(reader.sql, token.end);
    const isAlone = following?.kind !== 'symbol' || following.value === ',' || following.value === ';';
    let key: Operand | undefined;
    if (token.kind === 'number' && isAlone) key = outputs[this.count() - 1];
    else {
      const isInput = this.sources.some(({ table }) =>
        table.columns.some(({ name }) => name === token.value),
      );
      const isOutput = isAlone && reader.atName() && (prefer === 'output' || !isInput);
      const [named, another] = isOutput ? outputs.filter(({ name }) => name === token.value) : [];
      check(!another);
      if (named) reader.next();
      key = named ?? reader.expression();
    }
    // A constant means something else here.
    check(key && key.literal === undefined && /\bsource\d+\.v|\bcount\(/.test(key.sql));
    return key;
  }

  private sort(): { key: Operand; how: string } {
    const { reader } = this;
    const key = this.key('output');
    const descending = !reader.accept('asc') && reader.accept('desc');
    const nullsFirst = reader.accept('nulls', 'first') || (!reader.accept('nulls', 'last') && descending);
    return { key, how: `${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}` };
  }

  private count(): number {
    const digits = this.reader.digits();
    check(/^\d{1,9}$/.test(digits));
    return Number(digits);
  }
}
