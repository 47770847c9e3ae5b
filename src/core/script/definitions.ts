import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import type { Raw } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import { quoteName } from '../base/quoting.ts';
import { nameLine, oneLine } from './comments.ts';
import { isDatabase, isPrivilege } from './entry-types.ts';
import type { ScriptOptions } from './options.ts';
import type { RestoreSession } from './restore-session.ts';
import {
  dropIfExists,
  groupOids,
  ownedObject,
  ownerClause,
  qualifiedTag,
  unlinkStatement,
} from './statements.ts';

/** Writes all that the TOC alone can say about an entry. */
export class DefinitionWriter {
  constructor(
    private readonly archive: Archive,
    private readonly session: RestoreSession,
    private readonly options: ScriptOptions,
  ) {}

  /** The settings that the entry needs, its comment header and its SQL. */
  write(entry: Entry, label: '' | 'Data for ' | 'Statistics for '): void {
    const { session } = this;
    session.useOwner(entry);
    session.useSchema(entry.raw('schema'));
    session.useTablespace(entry.raw('tablespace'));
    if (entry.relationKind !== 'p') session.useAccessMethod(entry.raw('accessMethod'));
    session.write(this.header(entry, label));
    this.writeStatements(entry);
    // Grants can switch user on their own.
    if (isPrivilege(entry.type)) session.forgetUser();
  }

  writeStatements(entry: Entry): void {
    this.writeSql(entry);
    this.writeOwner(entry);
    // A partitioned table does not take the session's default.
    const method = entry.relationKind === 'p' && entry.raw('accessMethod');
    if (method && !this.options.noTableAccessMethod) {
      this.session.write(`ALTER TABLE ${qualifiedTag(entry)} SET ACCESS METHOD ${quoteName(method)};\n\n`);
    }
  }

  writeDrop(entry: Entry): void {
    const { session, options } = this;
    const drop = entry.raw('dropSql');
    if (drop === null) return;
    const outsideTransaction = options.transactionSize && isDatabase(entry.type);
    if (outsideTransaction) session.write('COMMIT;\n');
    session.useOwner(entry);
    session.useSchema(entry.raw('schema'));
    if (entry.type === 'BLOB METADATA') this.repeat(entry, (oid) => unlinkStatement(oid, options.ifExists));
    else session.write(drop && options.ifExists ? dropIfExists(entry, drop) : drop);
    if (outsideTransaction) session.begin();
    else session.endAction('');
  }

  private header(entry: Entry, label: string): Raw {
    const { noTablespaces, verbose } = this.options;
    const tablespace = !noTablespaces && entry.raw('tablespace');
    const name = label + nameLine(entry, this.options) + (tablespace ? `; Tablespace: ${tablespace}` : '');
    const lines = verbose ? this.verboseHeader(entry, name).map(oneLine).join('\n-- ') : oneLine(name);
    return `--\n-- ${lines}\n--\n\n`;
  }

  private verboseHeader(entry: Entry, name: Raw): Raw[] {
    const lines = [
      `TOC entry ${entry.id} (class ${entry.raw('catalogOid') ?? 0} OID ${entry.raw('oid') ?? 0})`,
    ];
    if (entry.dependencies.length > 0) lines.push(`Dependencies: ${entry.dependencies.join(' ')}`);
    lines.push(name);
    if (this.archive.framed) lines.push(`Data Pos: ${entry.dataOffset ?? 0}`);
    else if (entry.raw('file')) lines.push(`File: ${entry.raw('file')}`);
    return lines;
  }

  private writeSql(entry: Entry): void {
    const { session, options } = this;
    const { type } = entry;
    const sql = entry.raw('sql');
    if (!sql) return;
    if (type === 'SCHEMA' && options.noOwner && !sql.startsWith('--')) {
      // Old dumps name the owner inside CREATE SCHEMA.
      session.write(`CREATE SCHEMA ${quoteName(entry.raw('tag') ?? '')};\n\n\n`);
    } else if (type === 'BLOB METADATA') {
      this.repeat(entry, (oid) => `SELECT pg_catalog.lo_create('${oid}');\n`);
    } else if (type === 'ACL' && entry.tagStartsWith('LARGE OBJECTS')) {
      this.writeGroupPrivileges(entry, sql);
    } else {
      session.write(`${sql}\n\n`);
      if (options.transactionSize && type !== 'FUNCTION' && type !== 'PROCEDURE') {
        session.addActions(Math.max(sql.split(';').length - 2, 0));
      }
    }
  }

  private writeOwner(entry: Entry): void {
    const { noOwner, useSetSessionAuthorization } = this.options;
    const clause = !noOwner && ownerClause(entry);
    if (!clause) return;
    // The public schema exists already, so creating it as its owner is no option.
    const exists = entry.type === 'SCHEMA' && entry.raw('sql')?.startsWith('--');
    if (useSetSessionAuthorization && !exists) return;
    if (entry.type === 'BLOB METADATA')
      return this.repeat(entry, (oid) => `ALTER LARGE OBJECT ${oid}${clause};\n`);
    const object = ownedObject(entry);
    if (object) this.session.write(`ALTER ${object}${clause};\n\n`);
  }

  /** The entry spells out the grants of its group's first object, and means them for all. */
  private writeGroupPrivileges(entry: Entry, sql: Raw): void {
    const group = this.archive.entry(entry.dependencies[0] ?? 0);
    if (group?.type !== 'BLOB METADATA') {
      throw new DumpError('corrupt', 'These privileges are for large objects that the dump does not list.', {
        entry: entry.reference,
      });
    }
    for (const [piece] of sql.matchAll(/(?:"[^"]*"|[^";])+/g)) {
      const statement = piece.trimStart();
      const around = /^([^"]*?LARGE OBJECT )\d+(.*)$/s.exec(statement);
      if (around) this.repeat(group, (oid) => `${around[1]}${oid}${around[2]};\n`);
      else if (statement) this.session.write(`${statement};\n`);
    }
  }

  private repeat(group: Entry, statement: (oid: string) => Raw): void {
    for (const oid of groupOids(group)) {
      if (this.options.largeObjects?.has(Number(oid)) === false) continue;
      this.session.write(statement(oid));
      this.session.endAction();
    }
    this.session.write('\n');
  }
}
