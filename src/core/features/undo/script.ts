import { DumpError, type Notice } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import { quoteBody, quoteLiteral } from '../../base/quoting.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { Table } from '../../catalog/model.ts';
import { partName } from '../../catalog/names.ts';
import { encodeAll, scriptEncoding } from '../../rows/lossless.ts';
import type { WriteJob } from '../../rows/writer.ts';
import { withFamilies, withPartitionParents, withPartitions } from '../../script/family.ts';
import { advanceSequences, comment, firesOn, VALUE_SETTINGS } from '../../script/live-script.ts';
import { disableTriggers, ENABLE_TRIGGERS, insertRows, updatedTables, updateRows } from './apply.ts';
import { decideDeleted, decideUpdated, type Step } from './decide.ts';
import { driftCheck } from './drift.ts';
import { LargeObjects } from './large-objects.ts';
import type { Role, Undo, UndoScriptOptions } from './model.ts';
import { stagesOf, type Stage } from './stage.ts';

const MAX_NAMED_CONFLICTS = 20;

// The search path stays as the session has it, for the sake of triggers, but must find the `=` of types like citext.
const SETTINGS = `${VALUE_SETTINGS}SET LOCAL row_security = off;
SET LOCAL work_mem = '64MB';
DO $$BEGIN
  PERFORM set_config(name, 'off', true) FROM pg_settings WHERE name = 'jit';
  PERFORM set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''),
    string_agg(DISTINCT extnamespace::regnamespace::text, ', ')), true) FROM pg_extension WHERE extnamespace <> 'pg_catalog'::regnamespace;
END$$;
`;

const REPORT_TABLES = `CREATE TEMP TABLE undo_report (name text, action text, why text, total bigint, place serial) ON COMMIT DROP;
CREATE TEMP TABLE undo_conflicts (line text) ON COMMIT DROP;
`;

const REPORT = `SELECT name AS "table",
  coalesce(sum(total) FILTER (WHERE action IN ('insert', 'update')), 0) AS "put back",
  coalesce(sum(total) FILTER (WHERE action = 'skip'), 0) AS skipped,
  coalesce(sum(total) FILTER (WHERE action = 'conflict'), 0) AS "in conflict",
  string_agg(why || ': ' || total, '; ' ORDER BY action = 'note', action = 'skip', why) AS details
FROM pg_temp.undo_report GROUP BY name ORDER BY min(place);
`;

export interface UndoCount extends Record<Role, number> {
  table: Table;
}

/** What a script will hold, and what the user should know before it runs. */
export function previewUndo(
  undo: Undo,
  options: UndoScriptOptions,
): { counts: UndoCount[]; notices: Notice[] } {
  const stages = stagesOf(undo);
  const counts = stages.map(({ table, counts }) => ({ table, ...counts }));
  return {
    counts: counts.sort((a, b) => Math.sign(b.chosen) - Math.sign(a.chosen)),
    notices: noticesOf(undo, stages, options),
  };
}

function noticesOf(undo: Undo, stages: readonly Stage[], { noTriggers }: UndoScriptOptions): Notice[] {
  const notices = [...undo.notices];
  const keyless = stages.filter(({ hasIdentity, counts }) => !hasIdentity && counts.chosen + counts.link > 0);
  for (const { table } of keyless) {
    const message = `No key finds the rows of ${table.qualifiedName}, so their values do. A row that was changed since counts as gone.`;
    notices.push({ code: 'no-key', message });
  }
  const triggersOf = (table: Table, event: 'INSERT' | 'UPDATE'): string[] =>
    [...withPartitionParents(table), ...withPartitions(table)].flatMap((owner) =>
      owner.attachments
        .filter((entry) => firesOn(entry, event))
        .map((entry) => `${partName(entry, owner)} on ${owner.qualifiedName}`),
    );
  const triggers = stages.flatMap(({ table, inserts, updated }) => [
    ...(inserts ? triggersOf(table, 'INSERT') : []),
    ...[...updatedTables(table, updated)].flatMap((one) => triggersOf(one, 'UPDATE')),
  ]);
  if (!noTriggers && triggers.length > 0) {
    const message = `Triggers or rules that will fire: ${[...new Set(triggers)].join(', ')}.`;
    notices.push({ code: 'triggers', message });
  }
  return notices;
}

/** One transaction that undoes the incident in a live database, and reports what it did. */
export function undoScript(undo: Undo, options: UndoScriptOptions = {}, job: WriteJob = {}): ByteStream {
  const encoding = scriptEncoding(undo.lossless, job.asText);
  return encodeAll(statements(undo, options, encoding.name, job), encoding);
}

async function* statements(
  undo: Undo,
  options: UndoScriptOptions,
  encoding: string,
  job: Job,
): AsyncGenerator<string> {
  const { archive, change } = undo;
  if (undo.sources.length === 0)
    throw new DumpError('not-found', 'No row matches, so there is nothing to put back.');
  const stages = stagesOf(undo);
  const what = change.kind === 'deleted' ? 'what a DELETE removed' : change.columns.join(', ');
  const about = [
    `Puts back ${what}. It deletes nothing, and other sessions cannot write to these tables while it changes them.`,
    ...(options.dryRun ? ['This is a dry run: it reports, and rolls back.'] : []),
    ...noticesOf(undo, stages, options).map(({ message }) => message),
  ];
  // The server checks the bytes of a comment too, so the encoding is named before any.
  yield `BEGIN ISOLATION LEVEL READ COMMITTED;\nSET LOCAL client_encoding = '${encoding}';\n\n${about.map(comment).join('')}\n${SETTINGS}`;
  yield `\n${comment('Is the schema still that of the dump?')}DO ${quoteBody(driftCheck(stages, !!options.allowDrift))};\n`;

  const objects = new LargeObjects(archive, stages);
  const ids = { last: 0 };
  for (const stage of stages) {
    const { chosen, cascade, link } = stage.counts;
    yield `\n${comment(`${stage.table.qualifiedName}: ${plural(chosen + cascade + link, 'row')} of the dump`)}${stage.create()}`;
    yield* stage.load(ids, (role, rows) => role !== 'link' && objects.note(stage, rows), job);
  }
  yield* objects.load(job);
  yield `\n${REPORT_TABLES}\nDO ${quoteBody(mainBlock(undo, stages, objects, options))};\n\n${REPORT}\n`;
  yield `DO ${quoteBody(conflictCheck(!!options.dryRun))};\n`;
  if (options.dryRun) {
    yield '\nROLLBACK;\n';
    return;
  }
  // No rollback undoes setval, so it waits until all else has worked.
  const filled = stages.filter(({ inserts }) => inserts).flatMap(({ table }) => table.definition ?? []);
  yield `${advanceSequences([...withFamilies(archive, filled)])}\nCOMMIT;\n`;
}

function mainBlock(
  { change }: Undo,
  stages: readonly Stage[],
  objects: LargeObjects,
  options: UndoScriptOptions,
): string {
  const report = ({ name, table }: Stage): string =>
    `INSERT INTO pg_temp.undo_report SELECT ${quoteLiteral(table.qualifiedName)}, "#do", "#why", count(*) FROM ${name} GROUP BY 2, 3;`;
  const ifNoTriggers = (statement: string): string[] => (options.noTriggers ? [statement] : []);
  const steps: Step[] = [
    [
      'Others can go on reading.',
      [`LOCK TABLE ${stages.map(({ live }) => live).join(', ')} IN SHARE ROW EXCLUSIVE MODE;`],
    ],
    ...(change.kind === 'deleted' ? decideDeleted(stages, change) : decideUpdated(stages, change)),
    ['Count the verdicts.', [...stages.map(report), ...objects.decide()]],
    ['A conflict stops everything.', ['IF EXISTS (SELECT FROM pg_temp.undo_conflicts) THEN RETURN; END IF;']],
    ['Keep triggers from firing. Foreign keys stay in force.', ifNoTriggers(disableTriggers(stages))],
    [
      'Change the live tables.',
      [
        'SET CONSTRAINTS ALL DEFERRED;',
        ...objects.apply(),
        ...insertRows(stages),
        ...updateRows(stages),
        'SET CONSTRAINTS ALL IMMEDIATE;',
      ],
    ],
    ['Leave the triggers as they were.', ifNoTriggers(ENABLE_TRIGGERS)],
  ];
  const body = steps.flatMap(([about, lines]) =>
    lines.length > 0 ? `${comment(about)}${lines.join('\n')}\n` : [],
  );
  // A column may have the name of one of the block's own variables, such as `found`.
  return `\n#variable_conflict use_column\nDECLARE\n  "#planned" bigint;\n  "#done" bigint;\n  "#sql" text;\nBEGIN\n\n${body.join('\n')}\nEND\n`;
}

function conflictCheck(dryRun: boolean): string {
  const outcome = dryRun ? `WARNING 'Nothing would be changed` : `'Nothing was changed`;
  return `
BEGIN
  IF EXISTS (SELECT FROM pg_temp.undo_conflicts) THEN
    RAISE ${outcome}. Rows in conflict: %.', (SELECT count(*) FROM pg_temp.undo_conflicts) USING
      DETAIL = array_to_string(ARRAY(SELECT line FROM pg_temp.undo_conflicts LIMIT ${MAX_NAMED_CONFLICTS}), chr(10)),
      HINT = 'Put back what these rows refer to, free their unique values, or choose fewer rows.';
  END IF;
END
`;
}
