import { historyNotices, rowHistory, type History } from '../core/features/history/history.ts';
import { historySource } from '../node/open.ts';
import type * as Api from './types.ts';

export async function historyOf(
  names: readonly string[],
  table: string,
  options: Api.HistoryOptions,
): Promise<History> {
  const { signal, onProgress, onNotice, schema, where, timeZone, withChildren, ...choice } = options;
  const job = { signal, onProgress, onNotice };
  const sources = names.map((name) => historySource(name, choice, { signal, onNotice }));
  const wanted = { table, schema, timeZone, withChildren, where: where === undefined ? [] : [where].flat() };
  const history = await rowHistory(sources, wanted, job);
  for (const notice of historyNotices(history)) onNotice?.(notice);
  return history;
}

export function eventsOf({ steps }: History): Api.RowEvent[] {
  return steps.flatMap(({ source: { file }, created = null, changes }) =>
    changes.map((delta) => ({ file, created, ...delta })),
  );
}
