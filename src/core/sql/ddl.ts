import { SqlReader, type QualifiedName } from './reader.ts';
import { phrase, readObject, readType, RELATIONS, TABLE_PARTS, type SqlObject } from './objects.ts';
import {
  noClauses,
  readActions,
  readTable,
  readUniqueIndex,
  readView,
  type Action,
  type TableClauses,
} from './table-clauses.ts';

/** What a statement that holds no rows does. */
export interface Statement {
  /**
   * `defines` makes an entry. `amends` and `owns` join the entry of their object. `changes-rows` joins only its
   * like. `prepares` belongs to no entry: a drop, or transaction control.
   */
  effect: 'defines' | 'amends' | 'owns' | 'changes-rows' | 'prepares';
  type: string;
  tag: string;
  /** What it makes, or what it is about. */
  object?: SqlObject;
  owner?: string;
  partitioned?: boolean;
  /** Whether it adds rows that the file does not spell out, or changes those that came earlier. */
  changes?: 'adds' | 'earlier';
  /** The tables that it drops. */
  dropped?: QualifiedName[];
  /** The table that a sequence is given to. */
  ownedBy?: QualifiedName;
  /** What it says about a table or view. Only `withClauses` fills it in. */
  clauses?: TableClauses;
}

/** The type of an entry that pg_dump would not have written. */
export const STATEMENT = 'STATEMENT';

const PREPARES: Statement = { effect: 'prepares', type: STATEMENT, tag: '' };
/** pg_dump 7 puts the triggers of a table back through a temporary table. */
const TRIGGER_COUNTS = /^create temp table "tr"|^insert into "tr" select c\."relname"/i;
const CREATE_MODIFIERS =
  'or replace global local temp temporary unlogged unique recursive trusted default'.split(' ');

function defines(type: string, tag: string, object?: SqlObject): Statement {
  return { effect: 'defines', type, tag, object };
}

function amends(verb: string, object?: SqlObject): Statement {
  return { effect: 'amends', type: STATEMENT, tag: object ? `${verb} ${phrase(object)}` : verb, object };
}

function relation(
  type: string,
  name: QualifiedName | undefined,
  table?: QualifiedName,
): SqlObject | undefined {
  return name && { type, schema: name.schema, name: name.name, tag: name.name, table };
}

function clausesOf(reader: SqlReader, object: SqlObject, unique: boolean): TableClauses | undefined {
  const { type, table, name } = object;
  if (type === 'TABLE' || type === 'FOREIGN TABLE') return readTable(reader, object);
  if (type.endsWith('VIEW')) return readView(reader, object, 'as');
  if (table && unique) return readUniqueIndex(reader, table, name || undefined);
  // Old versions turn a table into a view with this rule.
  return table && type === 'RULE' && name === '_RETURN' ? readView(reader, table, 'instead') : undefined;
}

function create(reader: SqlReader, withClauses: boolean): Statement {
  const unique = reader.at('unique');
  while (reader.at(...CREATE_MODIFIERS)) reader.next();
  const type = readType(reader);
  if (!type) return amends('CREATE');
  const object = readObject(reader, type);
  // Most tables need not be read past their name to tell what the statement does.
  const mayBeSpecial = type === 'TABLE' && (reader.at('as') || /partition\s+by|\)\s*as\s/i.test(reader.sql));
  const clauses = withClauses || mayBeSpecial ? clausesOf(reader, object, unique) : undefined;
  const statement = created(reader, object);
  if (withClauses) statement.clauses = clauses;
  if (mayBeSpecial && reader.at('as')) statement.changes = 'adds';
  else if (mayBeSpecial) statement.partitioned = clauses?.partitioned;
  return statement;
}

function created(reader: SqlReader, object: SqlObject): Statement {
  const { type, table, name, tag } = object;
  if (type === 'TYPE' && reader.at(';')) return defines('SHELL TYPE', tag, object);
  if (TABLE_PARTS.has(type)) return defines(type, `${table?.name} ${name}`, object);
  if (type === 'INDEX') return defines(type, name || `${table?.name}_idx`, object);
  if (type === 'STATISTICS') {
    reader.until('from');
    if (reader.accept('from')) object.table = reader.qualifiedName();
  }
  return defines(type, tag, object);
}

/** The type of entry for each kind of constraint, and how a server ends the name that it makes up. */
const CONSTRAINTS = {
  foreign: ['FK CONSTRAINT', 'fkey'],
  check: ['CHECK CONSTRAINT', 'check'],
  primary: ['CONSTRAINT', 'pkey'],
  unique: ['CONSTRAINT', 'key'],
  other: ['CONSTRAINT', 'key'],
} as const;

function actionAsEntry(action: Action, table: SqlObject, clauses: TableClauses): Statement {
  const part = (entryType: string, type: string, name: string): Statement =>
    defines(entryType, `${table.name} ${name}`, relation(type, { schema: table.schema, name }, table));
  switch (action.kind) {
    case 'add-constraint': {
      const [type, suffix] = CONSTRAINTS[action.type];
      return part(type, 'CONSTRAINT', action.name ?? `${table.name}_${suffix}`);
    }
    case 'set-default':
      return part('DEFAULT', 'COLUMN', action.column);
    case 'drop-default':
      return { ...amends('ALTER', table), effect: 'prepares' };
    case 'add-identity': {
      const sequence = action.sequence ?? { ...table, name: `${table.name}_${action.column}_seq` };
      return defines('SEQUENCE', sequence.name, relation('SEQUENCE', sequence, table));
    }
    case 'attach':
      return defines(`${table.type} ATTACH`, clauses.table.name, relation(table.type, clauses.table));
    case 'enable-row-security':
      return defines('ROW SECURITY', table.name, table);
    case 'drop-constraint':
    case 'switch-triggers':
      return PREPARES;
  }
}

/** The forms of ALTER that pg_dump makes entries of. */
function alterAsEntry(reader: SqlReader, object: SqlObject, clauses: TableClauses): Statement | undefined {
  const { type, name } = object;
  if (type === 'DATABASE') return defines('DATABASE PROPERTIES', name, object);
  if (type === 'PUBLICATION' && reader.accept('add')) {
    const schemas = reader.accept('tables', 'in', 'schema');
    const member = readObject(reader, readType(reader) ?? 'SCHEMA');
    if (schemas) return defines('PUBLICATION TABLES IN SCHEMA', `${name} ${member.name}`, member);
    return defines('PUBLICATION TABLE', `${name} ${member.name}`, member);
  }
  if (type === 'SEQUENCE' && reader.accept('owned', 'by'))
    return { ...defines('SEQUENCE OWNED BY', name, object), ownedBy: readObject(reader, 'COLUMN').table };
  if (!RELATIONS.has(type) && type !== 'DOMAIN' && type !== 'INDEX') return undefined;
  const action = readActions(reader, clauses);
  return action && actionAsEntry(action, object, clauses);
}

/** Rows keep the table and columns that they had when they were inserted. */
function reshaping({ sql, consumed }: SqlReader): Statement['changes'] {
  const action = sql.slice(consumed);
  if (/^\s*(?:rename\s+to|set\s+schema)\b/i.test(action)) return 'adds';
  return /^\s*(?:rename\s+(?!\s|constraint\b)|drop\s+(?!\s|constraint\b)|alter\s[^;]*\susing\s)/i.test(action)
    ? 'earlier'
    : undefined;
}

function alter(reader: SqlReader, withClauses: boolean): Statement {
  if (reader.accept('default', 'privileges')) {
    reader.until('in', 'grant', 'revoke');
    const schema = reader.accept('in', 'schema') ? readObject(reader, 'SCHEMA') : undefined;
    reader.until('on');
    reader.next();
    return defines('DEFAULT ACL', `DEFAULT PRIVILEGES FOR ${reader.name()?.toUpperCase()}`, schema);
  }
  const type = readType(reader);
  if (!type) return amends('ALTER');
  const object = readObject(reader, type);
  if (type.startsWith('OPERATOR')) reader.until('owner', 'add');
  if (reader.accept('owner', 'to'))
    return { effect: 'owns', type: STATEMENT, tag: `ALTER ${phrase(object)}`, object, owner: reader.name() };
  const reshapes = type === 'TABLE' ? reshaping(reader) : undefined;
  const clauses = noClauses(object);
  const statement = alterAsEntry(reader, object, clauses) ?? {
    ...amends('ALTER', object),
    changes: reshapes,
  };
  return withClauses && type.endsWith('TABLE') ? { ...statement, clauses } : statement;
}

function about(type: string, reader: SqlReader): Statement {
  reader.until('on');
  if (!reader.accept('on')) return amends(type);
  const object = reader.accept('all')
    ? (reader.until('schema'), readObject(reader, readType(reader) ?? 'SCHEMA'))
    : readObject(reader, readType(reader) ?? 'TABLE');
  return defines(type, phrase(object), object);
}

function grant(reader: SqlReader): Statement {
  const granted = reader.until('on', 'to', 'from');
  if (reader.at('on')) return about('ACL', reader);
  reader.next();
  const member = readObject(reader, 'ROLE');
  return defines('ROLE MEMBERSHIP', `${granted} TO ${member.name}`, member);
}

/** Reads a name that is given as a string, as in `nextval('s')`. */
export function nameInString(text: string): QualifiedName | undefined {
  return new SqlReader(text).qualifiedName();
}

function select(reader: SqlReader): Statement {
  reader.accept('*', 'from');
  const called = reader.qualifiedName()?.name ?? '';
  const values = (): string[] => reader.list(() => reader.next()?.value) ?? [];
  if (called === 'lo_unlink') return PREPARES;
  if (called === 'setval') {
    const sequence = relation('SEQUENCE', nameInString(values()[0] ?? ''));
    if (sequence) return defines('SEQUENCE SET', sequence.name, sequence);
  } else if (called === 'lo_create') {
    const oid = values()[0] ?? '';
    return defines('BLOB', oid, relation('LARGE OBJECT', { schema: undefined, name: oid }));
  } else if (called === 'pg_restore_extended_stats') {
    const given = values();
    const [schema, name = ''] = ['statistics_schemaname', 'statistics_name'].map(
      (key) => given[given.indexOf(key) + 1],
    );
    return defines('EXTENDED STATISTICS DATA', name, relation('STATISTICS', { schema, name }));
  } else if (/^pg_restore_\w+_stats$/.test(called)) {
    const [, , , schema, , name = ''] = values();
    return defines('STATISTICS DATA', name, relation('TABLE', { schema, name }));
  }
  reader.until('into');
  if (reader.at('into')) return { ...amends('SELECT INTO'), changes: 'adds' };
  return amends(`SELECT ${called}`.trim());
}

function changeRows(verb: string, reader: SqlReader): Statement {
  if (reader.at('from', 'into', 'table')) reader.next();
  const table = readObject(reader, 'TABLE');
  const inCatalog = table.schema === 'pg_catalog' || table.name.startsWith('pg_');
  const changes = verb === 'INSERT' || verb === 'MERGE' ? 'adds' : 'earlier';
  return inCatalog ? amends(verb) : { ...amends(verb, table), effect: 'changes-rows', changes };
}

function drop(reader: SqlReader): Statement {
  if (!reader.accept('table')) return PREPARES;
  reader.accept('if', 'exists');
  const dropped: QualifiedName[] = [];
  do dropped.push(reader.qualifiedName() ?? { schema: undefined, name: '' });
  while (reader.accept(','));
  return { ...PREPARES, tag: 'DROP TABLE', dropped };
}

/** `CREATE SCHEMA` can hold the statements that fill the schema. Gives them all as statements of their own. */
export function schemaParts(sql: string, standardStrings: boolean): string[] {
  if (!/^create\s+schema\b/i.test(sql)) return [sql];
  const reader = new SqlReader(sql, standardStrings);
  const parts: string[] = [];
  while (reader.at('create', 'grant')) {
    const { start, value } = reader.next()!;
    // CREATE is also a privilege.
    if (value === 'grant') reader.until('to');
    do reader.until('create', 'grant');
    while (reader.accept('grant', 'option'));
    parts.push(`${sql.slice(start, reader.consumed)};`);
  }
  return parts.length > 1 ? parts : [sql];
}

/** Reads one statement, as far as it must. What it does not understand is of the type `STATEMENT`. */
export function parseStatement(reader: SqlReader, withClauses = false): Statement {
  if (TRIGGER_COUNTS.test(reader.sql)) return PREPARES;
  const verb = reader.next()?.value ?? '';
  switch (verb) {
    case 'create':
      return create(reader, withClauses);
    case 'alter':
      return alter(reader, withClauses);
    case 'comment':
      return about('COMMENT', reader);
    case 'security':
      return about('SECURITY LABEL', reader);
    case 'grant':
    case 'revoke':
      return grant(reader);
    case 'select':
      return select(reader);
    case 'refresh': {
      const view = readObject(reader, readType(reader) ?? 'MATERIALIZED VIEW');
      return defines('MATERIALIZED VIEW DATA', view.name, view);
    }
    case 'drop':
      return drop(reader);
    case 'rollback':
    case 'abort':
      return { ...amends(verb.toUpperCase()), changes: 'earlier' };
    case 'insert':
    case 'update':
    case 'delete':
    case 'merge':
    case 'truncate':
      return changeRows(verb.toUpperCase(), reader);
    case 'with':
    case 'do': {
      const inserts = /\binsert\s+into\b/i.test(reader.sql);
      const statement = amends(verb.toUpperCase());
      if (inserts) return { ...statement, effect: 'changes-rows', changes: 'adds' };
      return /\b(?:update\s+\S+\s+set|delete\s+from)\b/i.test(reader.sql)
        ? { ...statement, changes: 'earlier' }
        : statement;
    }
    default:
      return ['begin', 'start', 'commit', 'end'].includes(verb) ? PREPARES : amends(verb.toUpperCase());
  }
}
