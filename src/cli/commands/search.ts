import { toUtf8 } from '../../core/base/bytes.ts';
import { plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import { excerptOf, excerptOfLine, type Excerpt } from '../../core/features/search/excerpt.ts';
import { spacesHint } from '../../core/features/search/pattern.ts';
import { checkScope, searchWithin, type Finding } from '../../core/features/search/search-dump.ts';
import { searchInterruptibly } from '../../node/interruptible-search.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, wholeNumber } from '../common-options.ts';
import { jsonLine } from '../text.ts';
import { announceFullRead, withDump } from '../with-dump.ts';

const OPTIONS = {
  'ignore-case': { short: 'i', help: 'Ignore letter case' },
  regex: { help: 'TEXT is a JavaScript regular expression' },
  exact: { help: 'Match only whole cells, or whole names' },
  table: {
    short: 't',
    value: 'TABLE',
    multiple: true,
    help: 'Only this table, with its partitions and children',
  },
  schema: { short: 'n', value: 'SCHEMA', help: 'Only this schema' },
  in: {
    value: 'PLACE',
    choices: ['rows', 'definitions', 'all'],
    help: 'Where to look: rows (the default), definitions or all',
  },
  binary: { help: 'Also look for text inside bytea values and large objects' },
  limit: { value: 'N', help: 'Stop after this many matches' },
  json: { help: 'Write one JSON object for each match' },
  ...DUMP_OPTIONS,
} as const;

type Matches = Exclude<Finding, { kind: 'damage' | 'skipped' }>;

export const command = defineCommand({
  arguments: ['FILE', 'TEXT'],
  description:
    'Names the table, column and row of each cell that holds TEXT. Exits with 1 if there is none, or if part ' +
    'of the dump could not be searched. Put -- before a TEXT that starts with a dash.',
  options: OPTIONS,
  run([path, text], options, console) {
    const place = options.in ?? 'rows';

    const limit = wholeNumber('limit', options.limit) ?? Infinity;
    const query = {
      text: text!,
      ignoreCase: options['ignore-case'],
      exact: options.exact,
      regex: options.regex,
    };

    return withDump(path!, options, console, async (dump) => {
      const { archive } = dump;
      if (place !== 'definitions') announceFullRead(dump, console);
      const scope = { tables: options.table, schema: options.schema };
      const wanted = { ...searchWithin(archive, scope), binary: options.binary };
      if (place === 'definitions') wanted.tables = undefined;
      const findings = searchInterruptibly(archive, query, wanted, console.job);
      const seen = { shown: 0, hidden: 0, damaged: false };
      async function* lines(): AsyncGenerator<Uint8Array> {
        for await (const finding of findings) {
          if (finding.kind === 'damage') {
            seen.damaged = true;
            console.warn(`Not all was searched. ${finding.error.describe()} [${finding.error.code}]`);
          } else if (finding.kind === 'skipped') {
            console.warn(`Text inside ${finding.what} was not searched. --binary does that.`);
          } else if (finding.kind === 'definition' && place === 'rows') seen.hidden++;
          else {
            const found = (options.json ? asJson : asText)(finding).slice(0, limit - seen.shown);
            seen.shown += found.length;
            yield toUtf8(found.map((line) => `${line}\n`).join(''));
            if (seen.shown >= limit) return;
          }
        }
        checkScope(archive, scope);
      }
      await console.output(lines());
      if (seen.hidden > 0 && seen.shown === 0) {
        console.warn(
          `No row matches, but "--in definitions" would show ${plural(seen.hidden, 'match', 'matches')}.`,
        );
      }
      const hint = seen.shown === 0 && spacesHint(query.text);
      if (hint) console.warn(hint);
      return seen.shown > 0 && !seen.damaged ? 0 : 1;
    });
  },
});

function asJson(finding: Matches): string[] {
  if (finding.kind === 'definition') {
    const { id, type, database, schema, name } = finding.entry;
    return [jsonLine({ database, id, type, schema, name, value: finding.value })];
  }
  if (finding.kind === 'largeObject') {
    const { before, match, after } = excerptOf(finding.value, finding.start, finding.end);
    const excerpt = before + match + after;
    return [jsonLine({ database: finding.entry.database, largeObject: finding.oid, excerpt })];
  }
  const { database, schema, name: table } = finding.table;
  return finding.hits.map(({ column, row, value }) =>
    jsonLine({ database, schema, table, column, row: row + 1, value }),
  );
}

function asText(finding: Matches): string[] {
  const { database, qualifiedName } = finding.kind === 'cells' ? finding.table : finding.entry;
  const name = database === undefined ? qualifiedName : `${database}.${qualifiedName}`;
  const line = (place: string, { before, match, after }: Excerpt): string =>
    printable(`${place}: ${before}${match}${after}`);
  if (finding.kind === 'largeObject') {
    const place = `large object ${finding.oid}${database === undefined ? '' : ` of ${database}`}`;
    return [line(place, excerptOf(finding.value, finding.start, finding.end))];
  }
  if (finding.kind === 'definition') {
    return [line(`${finding.entry.type} ${name}`, excerptOfLine(finding.value, finding.start, finding.end))];
  }
  return finding.hits.map(({ column, row, value, start, end }) =>
    line(`${name}.${column}, row ${row + 1}`, excerptOf(value, start, end)),
  );
}
