import { DumpError } from '../../core/base/errors.ts';
import { lineAndColumn } from '../../core/base/text-position.ts';
import { writeRelation } from '../../core/features/query/output.ts';
import { DuckDbQueries } from '../../core/features/query/duckdb-queries.ts';
import { SqlError } from '../../core/features/query/sql-error.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, withDump } from '../common-options.ts';
import { FILE_FORMATS, MEMORY_OPTION, parseFileFormat, withDatabase } from '../database-options.ts';

export const command = defineCommand({
  arguments: ['FILE', 'SQL'],
  description:
    "Runs one SELECT on the dump's tables, and reads only those that it names. The dialect is DuckDB's, which is close to PostgreSQL's.",
  options: {
    format: { value: 'FORMAT', help: `${FILE_FORMATS}; table on a terminal, else csv` },
    ...MEMORY_OPTION,
    ...DUMP_OPTIONS,
  },
  async run([path, sql], options, console) {
    const { job, isTerminal } = console;
    const format = parseFileFormat(options.format ?? (isTerminal ? 'table' : 'csv'), isTerminal);
    return withDatabase(options, (database) =>
      withDump(path!, options, console, async ({ archive }) => {
        const session = new DuckDbQueries(archive, await database(), { once: true });
        const { result, notices } = await session.query(sql!, job).catch((error: unknown) => {
          throw error instanceof SqlError ? withPosition(error, sql!) : error;
        });
        const rows = writeRelation(result, format, job);
        await console.output(rows);
        notices.forEach(job.onNotice);
        return 0 as const;
      }),
    );
  },
});

function withPosition({ message, span, details }: SqlError, sql: string): DumpError {
  const { line, column } = lineAndColumn(sql, span?.start ?? 0);
  const place = span ? ` (line ${line}, column ${column})` : '';
  return new DumpError('query', message + place, details);
}
