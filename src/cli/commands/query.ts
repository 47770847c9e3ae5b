import { text } from 'node:stream/consumers';
import { DumpError } from '../../core/base/errors.ts';
import { lineAndColumn } from '../../core/base/text.ts';
import { DuckDbQueries } from '../../core/features/query/duckdb-queries.ts';
import { ENGINE_CHOICES, ENGINE_NAMES } from '../../core/base/engines.ts';
import { writeResult } from '../../core/features/query/output.ts';
import { runQuery } from '../../core/features/query/query.ts';
import { SqlError } from '../../core/features/query/sql-error.ts';
import { duckDbOf } from '../../node/duckdb/database.ts';
import { STANDARD_INPUT } from '../../node/open.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, TIME_ZONE_OPTION } from '../common-options.ts';
import { FILE_FORMATS, MEMORY_OPTION, refuseParquet, spillOptionsOf } from '../database-options.ts';
import { withDump } from '../with-dump.ts';

export const command = defineCommand({
  arguments: ['FILE', 'SQL'],
  description:
    'Answers one query as a server would after a restore, and reads only the tables that it needs. With - for SQL, the query comes from standard input.',
  options: {
    format: {
      value: 'FORMAT',
      choices: FILE_FORMATS,
      help: `${FILE_FORMATS.join(', ')}; table on a terminal, else csv`,
    },
    engine: {
      value: 'NAME',
      choices: ENGINE_CHOICES,
      help: "postgres, duckdb, or auto: PostgreSQL's answer, from DuckDB where that is the same",
    },
    ...TIME_ZONE_OPTION,
    ...MEMORY_OPTION,
    ...DUMP_OPTIONS,
  },
  async run([path, given], options, console) {
    const { job, isTerminal } = console;
    const { format = isTerminal ? 'table' : 'csv' } = options;
    refuseParquet(format, isTerminal);
    const choice = { engine: options.engine, timeZone: options.timezone };
    if (path === STANDARD_INPUT && given === STANDARD_INPUT)
      throw new DumpError('usage', 'The dump and the query cannot both come from standard input.');
    const sql = given === STANDARD_INPUT ? await text(process.stdin) : given!;
    const spill = spillOptionsOf(options);

    return withDump(path!, options, console, async (dump) => {
      const duckDb = async (): Promise<DuckDbQueries> =>
        new DuckDbQueries(dump.archive, await duckDbOf(dump.archive, spill), { once: true });
      const result = await runQuery(dump, duckDb, sql, choice, job).catch((error: unknown) => {
        throw error instanceof SqlError ? withPosition(error, sql) : error;
      });
      await console.output(writeResult(result, format, job));
      // The dump's own notices tell of undecoded bytes.
      result.notices.filter(({ code }) => code !== 'undecoded').forEach(job.onNotice);
      console.warn(`Answered by ${ENGINE_NAMES[result.engine]}.`);
      return 0 as const;
    });
  },
});

function withPosition({ message, span, details }: SqlError, sql: string): DumpError {
  const { line, column } = lineAndColumn(sql, span?.start ?? 0);
  const place = span ? ` (line ${line}, column ${column})` : '';
  return new DumpError('query', message + place, details);
}
