import { DumpError } from '../../core/base/errors.ts';
import { printable } from '../../core/base/printable.ts';
import type { History } from '../../core/features/history/history.ts';
import { eventsOf, historyOf } from '../../library/history.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, JSON_OPTION, TIME_ZONE_OPTION } from '../common-options.ts';
import { deltaText, toJson } from '../text.ts';
import { openOptionsOf } from '../with-dump.ts';

export const command = defineCommand({
  arguments: ['FILE...'],
  description:
    'Says in which of several dumps a row appeared, changed or vanished. They are ordered by their own dates, else as given.\nExit status: 1 if no row matches, or a dump could not be read.',
  options: {
    table: { short: 't', value: 'TABLE', help: 'The table, as name or schema.name' },
    schema: { short: 'n', value: 'SCHEMA', help: 'Its schema' },
    where: { value: 'COND', multiple: true, help: 'An SQL condition that the rows meet in any of the dumps' },
    ...TIME_ZONE_OPTION,
    'with-children': { help: 'Add the rows of tables that inherit from it' },
    ...JSON_OPTION,
    ...DUMP_OPTIONS,
  },
  async run(paths, options, console) {
    const { table, schema, where } = options;
    if (table === undefined) throw new DumpError('usage', 'Name the table with -t.');
    const history = await historyOf(paths, table, {
      ...console.job,
      ...(await openOptionsOf('the dumps', options)),
      schema,
      where,
      timeZone: options.timezone,
      withChildren: options['with-children'],
    });
    const events = eventsOf(history);
    if (options.json) await console.output(toJson(events));
    else if (events.length > 0) await console.output(asText(history));
    if (events.length > 0) return 0;
    console.warn(`No row of ${history.table} matches in any dump that was read.`);
    return 1;
  },
});

function asText({ steps }: History): string {
  const parts = steps.map(({ source: { file }, created, gap, isFirst, changes }) => {
    const head = printable(created ? `${created}  ${file}` : file);
    if (changes.length === 0) return `${head}: ${gap ? 'unknown' : isFirst ? 'not there' : 'no change'}\n`;
    return `${head}\n${changes.map((delta) => deltaText(delta, isFirst ? 'first seen' : delta.change)).join('')}`;
  });
  return parts.join('');
}
