import { formatCount, fullName } from '../core/base/format.ts';
import { printable } from '../core/base/printable.ts';
import type { Check, DataVerdict, Verification } from '../library/types.ts';
import { alignColumns } from './text.ts';

const VERDICTS = { sound: 'Sound', failed: 'Failed', damaged: 'Damaged', unfinished: 'Still being written' };
/** In the order of the text, which ends on what matters most. */
const STATUSES = { passed: 'Passed', untried: 'Not tried', failed: 'Failed' };

function namedData({ tables, largeObjects }: Verification): [string, DataVerdict][] {
  return [
    ...tables.map((table): [string, DataVerdict] => [fullName(table), table]),
    ...largeObjects.map((group): [string, DataVerdict] => [`large objects ${group.name}`, group]),
  ];
}

export function asText(verification: Verification): string {
  const { verdict, summary, problems, notes, checks = [] } = verification;
  const rows = namedData(verification).map(([name, { status, rows }]) => [status, formatCount(rows), name]);
  const lines = [
    ...problems.map((problem) => `${verdict === 'unfinished' ? 'So far' : 'Damage'}: ${problem.describe()}`),
    ...notes.map(({ message }) => `Note: ${message}`),
    ...Object.entries(STATUSES).flatMap(([wanted, label]) =>
      checks
        .filter(({ status }) => status === wanted)
        .map(
          ({ check, subject, message }) => `${label} --${check}: ${subject ? `${subject}: ` : ''}${message}`,
        ),
    ),
    `${VERDICTS[verdict]}. ${summary}`,
  ];
  const table = rows.length > 0 ? `${alignColumns([['Status', 'Rows', 'Table'], ...rows], [1])}\n` : '';
  return table + lines.map((line) => `${printable(line)}\n`).join('');
}

interface TestCase {
  classname: string;
  name: string;
  result: 'system-out' | 'failure' | 'error' | 'skipped';
  lines: string[];
}

const RESULTS: Record<Check['status'], TestCase['result']> = {
  passed: 'system-out',
  untried: 'skipped',
  failed: 'failure',
};

/** One test case for the file, one for each table, and one for each check. */
export function asJUnit(dumpName: string, verification: Verification): string {
  const { verdict, summary, problems, notes, checks = [] } = verification;
  return testSuite(dumpName, [
    {
      classname: 'verify',
      name: 'The file is whole',
      result: verdict === 'sound' || verdict === 'failed' ? 'system-out' : 'failure',
      lines: [summary, ...problems.map((one) => one.describe()), ...notes.map(({ message }) => message)],
    },
    ...namedData(verification).map(([name, { status, rows, problem }]): TestCase => ({
      classname: 'verify.data',
      name,
      result: status === 'whole' ? 'system-out' : 'failure',
      lines: [problem?.describe() ?? `${status}: ${formatCount(rows)}`],
    })),
    ...checks.map(({ check, status, subject, message }): TestCase => ({
      classname: `verify.${check}`,
      name: subject ?? `--${check}`,
      result: RESULTS[status],
      lines: [message],
    })),
  ]);
}

export function errorAsJUnit(dumpName: string, message: string): string {
  return testSuite(dumpName, [
    { classname: 'verify', name: 'The file is whole', result: 'error', lines: [message] },
  ]);
}

function testSuite(name: string, cases: readonly TestCase[]): string {
  const count = (wanted: TestCase['result']): number =>
    cases.filter(({ result }) => result === wanted).length;
  const totals = `tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" skipped="${count('skipped')}"`;
  const elements = cases.map(({ classname, name, result, lines }) => {
    const message = result === 'system-out' ? '' : ` message="${xmlText(lines[0]!)}"`;
    const body = `<${result}${message}>${lines.map(xmlText).join('\n')}</${result}>`;
    return `    <testcase classname="${classname}" name="${xmlText(name)}">${body}</testcase>\n`;
  });
  return `<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="dumpscope verify" ${totals}>
  <testsuite name="${xmlText(name)}" ${totals}>
${elements.join('')}  </testsuite>
</testsuites>
`;
}

/** XML has no way to write control characters, or the last two of Unicode's first plane. */
function xmlText(text: string): string {
  const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
  return printable(text).replace(/[&<>"\ufffe\uffff]/g, (character) => entities[character] ?? '\ufffd');
}
