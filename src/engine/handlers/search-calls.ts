import type { Job } from '../../core/base/job.ts';
import type { Table } from '../../core/catalog/model.ts';
import { excerptOf, excerptOfLine } from '../../core/features/search/excerpt.ts';
import { spacesHint } from '../../core/features/search/pattern.ts';
import type { Finding } from '../../core/features/search/search-dump.ts';
import { encodeRows } from '../../core/rows/copy-text.ts';
import type { Row } from '../../core/rows/row.ts';
import { writeRows } from '../../core/rows/writer.ts';
import { searchInterruptibly } from '../../node/interruptible-search.ts';
import type { EntryLabel } from '../../protocol/dump.ts';
import { toFailure } from '../../protocol/rpc.ts';
import type { SearchFinding, SearchOutcome, SearchRequest } from '../../protocol/search-findings.ts';
import { inBatches } from '../batches.ts';
import type { DumpSession } from '../dump-session.ts';
import type { CallHandlers, OutputHandlers } from '../handler.ts';
import { labelOf } from '../summary.ts';

/** Further matches are only counted. The first limit keeps a common word in one table from hiding the others. */
const MAX_IN_A_GROUP = 1_000;
const MAX_LISTED = 20_000;

const CSV_COLUMNS = ['database', 'object', 'column', 'row', 'value'].map((name) => ({ name }));

function search({ archive }: DumpSession, request: SearchRequest, job: Job): AsyncGenerator<Finding> {
  const options = {
    tables: request.rows ? () => true : undefined,
    definitions: request.definitions ? () => true : undefined,
    largeObjects: true,
    binary: request.binary,
  };
  return searchInterruptibly(archive, request, options, job);
}

export const searchCalls: CallHandlers<'search'> = {
  'search.run': (session, request, job) =>
    inBatches<SearchFinding, SearchOutcome>(job.onPart, async (report) => {
      const outcome: SearchOutcome = { unlisted: { definition: 0, largeObject: 0 } };
      const listedIn = new Map<Table | string, number>();
      let listed = 0;
      const admit = (group: Table | string, count: number): number => {
        const before = listedIn.get(group) ?? 0;
        const admitted = Math.min(count, MAX_IN_A_GROUP - before, MAX_LISTED - listed);
        listedIn.set(group, before + admitted);
        listed += admitted;
        return admitted;
      };

      for await (const finding of search(session, request, job)) {
        if (finding.kind === 'skipped') outcome.skipped = finding.what;
        else if (finding.kind === 'damage') {
          session.noteDamage(finding.error);
          const { table, error } = finding;
          report({ kind: 'damage', table: table && tableLabel(table), failure: toFailure(error) });
        } else if (finding.kind === 'cells')
          report(cellMatches(finding, admit(finding.table, finding.hits.length)));
        else if (admit(finding.kind, 1) > 0) report(objectMatch(finding));
        else outcome.unlisted[finding.kind]++;
      }
      return listed > 0 ? outcome : { ...outcome, hint: spacesHint(request.text) };
    }),
};

export const searchOutputs: OutputHandlers<'search'> = {
  'search.matches'(session, request, job) {
    async function* batches(): AsyncGenerator<{ bytes: Uint8Array }> {
      for await (const finding of search(session, request, job)) {
        if (finding.kind === 'damage') {
          const message = `Not all was searched. ${finding.error.describe()}`;
          job.onNotice({ code: finding.error.code, kind: 'gap', message });
        } else if (finding.kind !== 'skipped') yield { bytes: encodeRows(csvRows(finding)) };
      }
    }
    return writeRows({ subject: 'the matches', columns: CSV_COLUMNS, batches: batches() }, 'excel', job);
  },
};

type CellFinding = Extract<Finding, { kind: 'cells' }>;
type ObjectFinding = Extract<Finding, { kind: 'definition' | 'largeObject' }>;

function tableLabel({ id, schema, name, database }: Table): EntryLabel {
  return { id, type: 'TABLE', schema, name, database };
}

function cellMatches({ table, hits }: CellFinding, listed: number): SearchFinding {
  const counts = new Map<string, number>();
  for (const { column } of hits) counts.set(column, (counts.get(column) ?? 0) + 1);
  const matches = hits
    .slice(0, listed)
    .map(({ row, column, value, start, end }) => ({ row, column, excerpt: excerptOf(value, start, end) }));
  return { kind: 'cells', table: tableLabel(table), matches, counts: [...counts] };
}

function objectMatch(finding: ObjectFinding): Extract<SearchFinding, { excerpt: unknown }> {
  const { entry, value, start, end } = finding;
  return finding.kind === 'definition'
    ? { kind: 'definition', entry: labelOf(entry), excerpt: excerptOfLine(value, start, end) }
    : { kind: 'largeObject', oid: finding.oid, excerpt: excerptOf(value, start, end) };
}

function csvRows(finding: CellFinding | ObjectFinding): Row[] {
  if (finding.kind === 'cells') {
    const { database = null, qualifiedName } = finding.table;
    return finding.hits.map(({ column, row, value }) => [
      database,
      qualifiedName,
      column,
      `${row + 1}`,
      value,
    ]);
  }
  const { database = null, type, qualifiedName } = finding.entry;
  const { before, match, after } = objectMatch(finding).excerpt;
  const object = finding.kind === 'definition' ? `${type} ${qualifiedName}` : `LARGE OBJECT ${finding.oid}`;
  return [[database, object, null, null, before + match + after]];
}
