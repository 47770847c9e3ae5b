import { toUtf8 } from '../../core/base/bytes.ts';
import { formatBytes, formatCount, fullName, plural } from '../../core/base/format.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import * as library from '../../library/reports.ts';
import type { Table } from '../../library/types.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, JSON_OPTION } from '../common-options.ts';
import { alignColumns, toJson } from '../text.ts';
import { announceFullRead, withDump } from '../with-dump.ts';

const TABLES_IN_A_PIECE = 200;

export const command = defineCommand({
  arguments: ['FILE'],
  description: 'Lists every table that has data, with its exact row count and its size.',
  options: {
    schema: { short: 'n', value: 'SCHEMA', multiple: true, help: 'Only the tables of this schema' },
    ...DUMP_OPTIONS,
    ...JSON_OPTION,
  },
  run: ([path], options, console) =>
    withDump(path!, options, console, async (dump) => {
      announceFullRead(dump, console);
      const tables = await library.tables(dump, { ...console.job, schemas: options.schema }, !!options.json);
      await console.output(options.json ? asJson(tables) : report(tables));
      if (tables.length === 0) console.warn('The dump holds no table data.');
      const problems = tables.flatMap((table) => table.error ?? []);
      for (const problem of problems) console.warn(problem.describe());
      return problems.length > 0 ? 1 : 0;
    }),
});

/** In pieces, as the text for many tables is larger than all else that is held. */
// eslint-disable-next-line @typescript-eslint/require-await -- a stream of what is at hand
async function* asJson(tables: readonly Table[]): ByteStream {
  for (let at = 0; at < tables.length; at += TABLES_IN_A_PIECE) {
    const list = toJson(tables.slice(at, at + TABLES_IN_A_PIECE));
    yield toUtf8((at === 0 ? '[' : ',') + list.slice('['.length, -'\n]\n'.length));
  }
  yield toUtf8(tables.length > 0 ? '\n]\n' : '[]\n');
}

function remark({ error, readableRows = 0, children }: Table): string {
  if (error) return `${error.code} after ${plural(readableRows, 'row')}`;
  if (!children) return '';
  const rows = children.rows === null ? 'more rows' : plural(children.rows, 'row');
  return `+ ${rows} in ${plural(children.tables, 'child', 'children')}`;
}

function report(tables: readonly Table[]): string {
  if (tables.length === 0) return '';
  const rows = tables.map((table) => [
    table.rows === null ? '?' : formatCount(table.rows),
    formatBytes(table.storedBytes),
    table.rawBytes === null ? '?' : formatBytes(table.rawBytes),
    fullName(table),
    remark(table),
  ]);
  return alignColumns([['Rows', 'Stored', 'Raw', 'Table'], ...rows], [0, 1, 2]);
}
