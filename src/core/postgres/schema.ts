import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { decodeRaw } from '../base/encoding.ts';
import type { Job } from '../base/job.ts';
import { quoteLiteral, quoteName } from '../base/quoting.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Table } from '../catalog/model.ts';
import { rowColumns } from '../rows/read.ts';
import { ownedObject, ownerClause } from '../script/statements.ts';
import { collationOf, predefinedCollation, type Collation, type Provider } from './collations.ts';
import type { Connection, PostgresError } from './connection.ts';
import { createStandIn, sqlName, type ColumnChanges } from './stand-in.ts';

/** Each object holds locks until its transaction ends. */
const ENTRIES_IN_A_TRANSACTION = 250;
/** A schema or another object that every database starts with. */
const EXISTS_ALREADY = /^(42P06|42710)$/;
const PROVIDERS: Record<string, Provider> = { c: 'libc', i: 'icu', b: 'builtin' };

/** Creates a dump's objects in the server, without rows. One that fails costs only those that need it. */
export class Schema {
  readonly failures = new Map<Entry, PostgresError>();
  readonly columnChanges = new Map<Table, ColumnChanges>();
  /** Tables that are all text, as the dump holds only their rows. */
  readonly untyped = new Set<Table>();
  /** The names of the collations that do not order as the dumped database's did, by OID. */
  readonly approximated = new Map<number, string>();
  private readonly created = new Set<Entry>();
  private readonly isQualified: boolean;
  /** Records what the open transaction has done, which counts only once that is committed. */
  private onCommit: (() => void)[] = [];

  constructor(
    private readonly archive: Archive,
    private readonly connection: Connection,
  ) {
    this.isQualified = archive.entries.slice(0, 10).some(({ type }) => type === 'SEARCHPATH');
  }

  /** Creates those of the entries that it has not yet. */
  async create(entries: readonly Entry[], job: Job): Promise<void> {
    const wanted = entries.filter((entry) => !this.created.has(entry));
    for (let done = 0; done < wanted.length; done += ENTRIES_IN_A_TRANSACTION) {
      job.onProgress?.({ task: 'Creating the schema', done, total: wanted.length, unit: 'objects' });
      const batch = wanted.slice(done, done + ENTRIES_IN_A_TRANSACTION);
      await this.inTransaction(job, async () => {
        let session = '';
        for (const entry of batch) {
          const needed = this.sessionFor(entry);
          if (needed !== session) await this.connection.run((session = needed), job);
          await this.createEntry(entry, job);
        }
      });
      for (const entry of batch) this.created.add(entry);
    }
  }

  /** Runs an entry as a restore would, and gives its error. A table that fails gets a stand-in, for its rows. */
  restore(entry: Entry, job: Job): Promise<PostgresError | undefined> {
    return this.inTransaction(job, async () => {
      await this.connection.run(this.sessionFor(entry), job);
      const error = await this.attempt(entry.text('sql'), job);
      if (error && entry.type === 'TABLE') await this.addStandIn(entry, job);
      if (!error && entry.type === 'COLLATION') await this.adaptCollation(entry, job);
      return error && !(entry.type === 'SCHEMA' && EXISTS_ALREADY.test(error.sqlState)) ? error : undefined;
    });
  }

  /** Makes what a query's error says is missing, if every real server would have it. */
  async supplyCollation(error: PostgresError, job: Job): Promise<boolean> {
    return missingCollation(error) !== undefined && this.inTransaction(job, () => this.supply(error, job));
  }

  private async inTransaction<T>(job: Job, work: () => Promise<T>): Promise<T> {
    this.onCommit = [];
    const result = await this.connection.transaction(job, work);
    for (const record of this.onCommit) record();
    return result;
  }

  /** SQL that gives a transaction the settings in which a restore runs this entry. */
  sessionFor(entry: Entry): string {
    // Before PostgreSQL 10.3, a dump left out the schema of each object.
    const path = this.isQualified ? '' : quoteName(entry.schema || 'public');
    return `SET LOCAL standard_conforming_strings = on; SELECT set_config('search_path', ${quoteLiteral(path)}, true);
      SET LOCAL check_function_bodies = off; SET LOCAL xmloption = content;
      SET LOCAL standard_conforming_strings = ${entry.standardStrings}`;
  }

  private async createEntry(entry: Entry, job: Job): Promise<void> {
    const { type } = entry;
    const table = catalogOf(this.archive).tableOf(entry);
    if (type === 'TABLE DATA') return this.createUntyped(table!, job);

    const sql = type === 'FK CONSTRAINT' ? unchecked(entry.text('sql')) : entry.text('sql');
    const hasForeignRows = type === 'FOREIGN TABLE' && table!.data.length > 0;
    let error = hasForeignRows ? undefined : await this.attempt(sql, job);
    if ((hasForeignRows || (error && type === 'TABLE')) && (await this.addStandIn(entry, job)))
      error = undefined;
    const failure = error;
    if (failure && !EXISTS_ALREADY.test(failure.sqlState))
      return void this.onCommit.push(() => this.failures.set(entry, failure));

    if (type === 'COLLATION') await this.adaptCollation(entry, job);
    const clause = entry.raw('owner') !== 'postgres' && ownerClause(entry);
    const object = clause && ownedObject(entry);
    if (object) await this.attempt(decodeRaw(`ALTER ${object}${clause}`, entry.encoding), job);
  }

  private async addStandIn(entry: Entry, job: Job): Promise<boolean> {
    const table = catalogOf(this.archive).tableOf(entry)!;
    const changes = await createStandIn((sql) => this.attempt(sql, job), table);
    if (changes) this.onCommit.push(() => this.columnChanges.set(table, changes));
    return changes !== undefined;
  }

  /** Makes the roles, schemas and collations that the SQL turns out to take for granted. */
  private async attempt(sql: string, job: Job): Promise<PostgresError | undefined> {
    for (let last: string | undefined; ;) {
      const error = await this.connection.attempt(sql, job);
      if (!error || error.message === last || !(await this.supply(error, job))) return error;
      last = error.message;
    }
  }

  private async supply(error: PostgresError, job: Job): Promise<boolean> {
    const { connection } = this;
    const [, kind, name] = /^(role|schema) "([^]*)" does not exist$/.exec(error.message) ?? [];
    if (kind) return !(await connection.attempt(`CREATE ${kind} ${quoteName(name!)}`, job));
    const missing = missingCollation(error);
    if (!missing) return false;
    const qualified = `pg_catalog.${quoteName(missing.name)}`;
    if (await connection.attempt(`CREATE COLLATION ${qualified} FROM pg_catalog.pg_c_utf8`, job))
      return false;
    await this.setCollation(qualified, missing.collation, job);
    return true;
  }

  private async adaptCollation(entry: Entry, job: Job): Promise<void> {
    const name = sqlName(entry);
    const sql =
      'SELECT collprovider, coalesce(colllocale, collcollate) FROM pg_collation WHERE oid = to_regcollation($1)';
    for (const [provider, locale] of await this.connection.run(sql, job, [name]))
      await this.setCollation(name, collationOf(PROVIDERS[provider!] ?? 'libc', locale ?? 'C'), job);
  }

  private async setCollation(name: string, collation: Collation, job: Job): Promise<void> {
    if (!collation.icuLocale) return;
    // The session has cached the collation as it was made, and only a new OID gets past that.
    const [row] = await this.connection.run(
      `WITH changed AS (
          UPDATE pg_collation SET oid = pg_nextoid('pg_collation', 'oid', 'pg_collation_oid_index'),
            collprovider = 'i', colllocale = $2, collcollate = NULL, collctype = NULL, collversion = NULL
          WHERE oid = to_regcollation($1) RETURNING old.oid AS before, new.oid AS after),
        moved AS (UPDATE pg_depend SET objid = after FROM changed WHERE classid = 'pg_collation'::regclass AND objid = before)
      SELECT after FROM changed`,
      job,
      [name, collation.icuLocale],
    );
    if (!collation.isExact) this.onCommit.push(() => this.approximated.set(Number(row![0]), collation.name));
  }

  private async createUntyped(table: Table, job: Job): Promise<void> {
    // An extension may have made it.
    const [found] = await this.connection.run('SELECT to_regclass($1)', job, [sqlName(table)]);
    if (found![0] !== null) return;
    const columns = (await rowColumns(this.archive, table, job)).map(({ name }) => `${quoteName(name)} text`);
    const failure = await this.attempt(`CREATE TABLE ${sqlName(table)} (${columns.join(', ')})`, job);
    this.onCommit.push(() =>
      failure ? this.failures.set(table.data[0]!, failure) : this.untyped.add(table),
    );
  }
}

function missingCollation({ message }: PostgresError): { name: string; collation: Collation } | undefined {
  const name = /^collation "(?:pg_catalog\.)?(.*)" for encoding "UTF8" does not exist$/.exec(message)?.[1];
  const collation = name === undefined ? undefined : predefinedCollation(name);
  return collation && { name: name!, collation };
}

/** One of a key's two tables may be loaded and the other not, so it is marked valid without a look at their rows. */
function unchecked(sql: string): string {
  const statement = sql.trimEnd().replace(/;$/, '');
  if (/\bNOT (VALID|ENFORCED)$/i.test(statement)) return sql;
  return `${statement} NOT VALID;
    UPDATE pg_catalog.pg_constraint SET convalidated = true WHERE oid > (
      SELECT coalesce(max(oid), 0) FROM pg_catalog.pg_constraint WHERE xmin <> (
        SELECT xmin FROM pg_catalog.pg_constraint ORDER BY oid DESC LIMIT 1))`;
}
