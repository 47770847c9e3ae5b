import type { Archive } from '../core/archive/archive.ts';
import { entryById } from '../core/archive/entry.ts';
import { DumpError } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import { unquote } from '../core/base/quoting.ts';
import { writeListing } from '../core/script/listing.ts';
import { parseFilter, parseList } from '../core/script/option-files.ts';
import { checkOptions, type ScriptOptions } from '../core/script/options.ts';
import { localZoneName } from '../node/time-zone.ts';
import type { Console, ExitStatus } from './command.ts';
import { readText, targetVersionOf, wholeNumber } from './common-options.ts';
import { refuseConnection, type RestoreFlags } from './restore-options.ts';
import { withDump } from './with-dump.ts';

/** Runs `list` or `sql`. What only a script needs is loaded late, to keep a list quick. */
export async function runRestore(path: string, flags: RestoreFlags, console: Console): Promise<ExitStatus> {
  refuseConnection(flags);
  if (path === '-' && flags.filter?.includes('-')) {
    throw new DumpError('usage', 'The dump and the filter cannot both come from standard input.');
  }
  const { job } = console;
  let status: ExitStatus = 0;
  let options = scriptOptions(flags);
  checkOptions(options);
  const widening = {
    as: flags.as,
    withDependencies: flags['with-dependencies'],
    withReferenced: flags['with-referenced'],
    withChildren: flags['with-children'],
  };

  await withDump(path, flags, console, async ({ archive }) => {
    options.list = await listedIds(archive, flags, job);
    try {
      if (Object.values(widening).some((choice) => choice !== undefined))
        options = await (await import('../core/script/extract.ts')).widened(archive, options, widening, job);
      const write = flags.list ? writeListing : (await import('../core/script/script.ts')).writeScript;
      const text = write(archive, options, job);
      const isWritten = await console.output(
        console.isTerminal ? (await import('./script-on-screen.ts')).onScreen(text) : text,
      );
      // Known damage is otherwise thrown at the end of the text.
      if (!isWritten && archive.problems[0]) throw archive.problems[0];
    } catch (error) {
      // A name that matches nothing is an answer, not a mistake in the command.
      if (!(error instanceof DumpError && error.code === 'not-found')) throw error;
      console.warn(`error: ${error.message} ${error.details.hint ?? ''}`.trimEnd());
      status = 1;
    }
  });
  return status;
}

function scriptOptions(flags: RestoreFlags): ScriptOptions {
  const options: ScriptOptions = {
    tables: flags.table,
    schemas: flags.schema,
    excludedSchemas: flags['exclude-schema'],
    indexes: flags.index,
    functions: flags.function,
    triggers: flags.trigger,
    strictNames: flags['strict-names'],
    sections: flags.section,
    create: flags.create,
    noSchema: flags['no-schema'] || flags['data-only'] || flags['statistics-only'],
    noData: flags['no-data'] || flags['schema-only'] || flags['statistics-only'],
    noStatistics: flags['no-statistics'] || flags['schema-only'] || flags['data-only'],
    noPrivileges: flags['no-privileges'] || flags['no-acl'],
    noComments: flags['no-comments'],
    noPolicies: flags['no-policies'],
    noPublications: flags['no-publications'],
    noSecurityLabels: flags['no-security-labels'],
    noSubscriptions: flags['no-subscriptions'],
    verbose: flags.verbose,
    zoneName: localZoneName(),
    clean: flags.clean,
    ifExists: flags['if-exists'],
    noOwner: flags['no-owner'],
    useSetSessionAuthorization: flags['use-set-session-authorization'],
    noTablespaces: flags['no-tablespaces'],
    noTableAccessMethod: flags['no-table-access-method'],
    singleTransaction: flags['single-transaction'],
    transactionSize: wholeNumber('transaction-size', flags['transaction-size']),
    disableTriggers: flags['disable-triggers'],
    superuser: flags.superuser,
    role: flags.role,
    enableRowSecurity: flags['enable-row-security'],
    restrictKey: flags['restrict-key'],
    salvage: flags.salvage,
    targetVersion: targetVersionOf(flags),
    renamedSchemas: flags['rename-schema'] && Object.fromEntries(flags['rename-schema'].map(schemaPair)),
    excludedExtensions: flags['exclude-extension'],
    excludedTableData: flags['exclude-table-data'],
  };
  for (const path of flags.filter ?? []) {
    for (const [kind, name] of parseFilter(readText(path))) options[kind] = [...(options[kind] ?? []), name];
  }
  return options;
}

/** Exact names, as `-n` takes. Double quotes are for one that holds `=`. */
function schemaPair(given: string): [string, string] {
  const [, from, to] = /^("(?:[^"]|"")+"|[^=]+)=("(?:[^"]|"")+"|[^=]+)$/.exec(given) ?? [];
  if (!from || !to) throw new DumpError('usage', `--rename-schema takes OLD=NEW, not "${given}".`);
  return [unquote(from, '"'), unquote(to, '"')];
}

async function listedIds(
  archive: Archive,
  { id: ids, 'use-list': listPath }: RestoreFlags,
  job: Job,
): Promise<number[] | undefined> {
  if (listPath === undefined && !ids) return undefined;
  await archive.load(job);
  if (listPath !== undefined) {
    const highestId = archive.entries.reduce((highest, { id }) => Math.max(highest, id), 0);
    return parseList(readText(listPath), highestId, job);
  }
  const wanted = new Set(ids?.map((id) => entryById(archive, wholeNumber('id', id))));
  return archive.entries.filter((entry) => wanted.has(entry)).map(({ id }) => id);
}
