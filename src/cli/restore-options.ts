import { DumpError } from '../core/base/errors.ts';
import type { OptionValues } from './command.ts';
import { DUMP_OPTIONS, TARGET_VERSION_OPTION } from './common-options.ts';

const NAMES = { value: 'NAME', multiple: true } as const;

/** The options that choose entries. */
const FILTER_OPTIONS = {
  table: { ...NAMES, short: 't', help: 'This table, view or sequence, by its exact name' },
  schema: { ...NAMES, short: 'n', help: 'Only what is in this schema' },
  'exclude-schema': { ...NAMES, short: 'N', help: 'Nothing in this schema' },
  index: { ...NAMES, short: 'I', help: 'This index' },
  function: { ...NAMES, short: 'P', help: 'This function, such as "add(integer, integer)"' },
  trigger: { ...NAMES, short: 'T', help: 'This trigger, such as "orders audit"' },
  filter: { value: 'FILE', multiple: true, help: 'Read such names from a file' },
  'strict-names': { help: 'Fail if a name matches nothing' },
  id: { value: 'N', multiple: true, help: 'The entry with this id' },
  'use-list': { short: 'L', value: 'FILE', help: 'The entries in this list, in its order' },
  'with-dependencies': { help: 'Add all that is needed to load into an empty database' },
  'with-referenced': { help: 'The same, with the tables that foreign keys refer to' },
  'with-children': { help: 'The same, with the tables that inherit from a chosen one' },
  section: { ...NAMES, choices: ['pre-data', 'data', 'post-data'], help: 'pre-data, data or post-data' },
  'schema-only': { short: 's', help: 'Only definitions' },
  'data-only': { short: 'a', help: 'Only data' },
  'statistics-only': { help: 'Only planner statistics' },
  statistics: { help: 'Planner statistics too, which is the default' },
  create: { short: 'C', help: 'Create the database, and connect to it' },
  'no-schema': { help: 'No definitions' },
  'no-data': { help: 'No data' },
  'no-statistics': { help: 'No planner statistics' },
  'no-privileges': { short: 'x', help: 'No GRANT or REVOKE' },
  'no-acl': {},
  'no-comments': { help: 'No COMMENT' },
  'no-policies': { help: 'No row security' },
  'no-publications': { help: 'No publications' },
  'no-security-labels': { help: 'No security labels' },
  'no-subscriptions': { help: 'No subscriptions' },
  verbose: { short: 'v', help: 'Show ids and dependencies' },
} as const;

/** The options that shape a script. A list accepts and ignores them. */
export const SCRIPT_OPTIONS = {
  list: { short: 'l', help: 'List the entries instead' },
  clean: { short: 'c', help: 'Drop objects before creating them' },
  'if-exists': { help: 'With -c, pass over objects that are not there' },
  'no-owner': { short: 'O', help: 'Do not set owners' },
  'use-set-session-authorization': { help: 'Create objects as their owner, instead of ALTER ... OWNER' },
  'no-tablespaces': { help: 'Do not set tablespaces' },
  'no-table-access-method': { help: 'Do not set access methods' },
  'single-transaction': { short: '1', help: 'One transaction for all' },
  'transaction-size': { value: 'N', help: 'Commit after every N objects' },
  'disable-triggers': { help: 'Switch triggers off while data alone is loaded' },
  superuser: { short: 'S', value: 'NAME', help: 'The user who switches them off' },
  role: { value: 'NAME', help: 'SET ROLE first' },
  'enable-row-security': { help: 'Load with row security on' },
  'restrict-key': { value: 'KEY', help: "The key of psql's \\restrict, instead of a random one" },
  as: { value: 'SCHEMA.TABLE', help: 'Load the one table of -t under this name, beside the live one' },
  'rename-schema': { value: 'OLD=NEW', multiple: true, help: 'Move what is in a schema to another' },
  ...TARGET_VERSION_OPTION,
  'exclude-extension': { ...NAMES, help: 'Do not create this extension; * and ? are wildcards' },
  'exclude-table-data': { ...NAMES, help: 'No rows for this table or schema.table; * and ? are wildcards' },
  salvage: { help: 'Keep the complete rows of damaged data, and report each loss' },
} as const;

const CONNECTION_OPTIONS = {
  dbname: { short: 'd', value: 'NAME' },
  host: { short: 'h', value: 'NAME' },
  port: { short: 'p', value: 'N' },
  username: { short: 'U', value: 'NAME' },
  password: { short: 'W' },
  'no-password': { short: 'w' },
} as const;

/** Known, so that a pg_restore command line either works or is told why not. */
const UNLISTED_OPTIONS = {
  help: { short: '?' },
  jobs: { short: 'j', value: 'N' },
  format: { short: 'F', value: 'NAME' },
  'exit-on-error': { short: 'e' },
  'no-reconnect': { short: 'R' },
  'no-data-for-failed-tables': {},
  ...CONNECTION_OPTIONS,
} as const;

export const RESTORE_OPTIONS = { ...FILTER_OPTIONS, ...SCRIPT_OPTIONS, ...DUMP_OPTIONS, ...UNLISTED_OPTIONS };

export type RestoreFlags = OptionValues<typeof RESTORE_OPTIONS>;

export const CONFLICTS: [keyof RestoreFlags, keyof RestoreFlags][] = [
  ['schema-only', 'data-only'],
  ['schema-only', 'statistics-only'],
  ['data-only', 'statistics-only'],
  ['schema-only', 'no-schema'],
  ['data-only', 'no-data'],
  ['statistics-only', 'no-statistics'],
  ['statistics', 'no-statistics'],
  ['statistics', 'schema-only'],
  ['statistics', 'data-only'],
  ['clean', 'data-only'],
  ['id', 'use-list'],
  ['as', 'rename-schema'],
  ['as', 'with-dependencies'],
  ['as', 'with-referenced'],
];

export function refuseConnection(flags: RestoreFlags): void {
  for (const name of Object.keys(CONNECTION_OPTIONS) as (keyof RestoreFlags)[]) {
    if (flags[name] === undefined) continue;
    throw new DumpError('usage', `--${name} is a connection option, and Dumpscope never connects.`, {
      hint: 'Pipe the script into psql: dumpscope sql FILE | psql -v ON_ERROR_STOP=1 DATABASE',
    });
  }
}
