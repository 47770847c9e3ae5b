import * as vscode from 'vscode';
import { ask } from './ask.ts';
import { escapeLabel } from './messages.ts';

const KEY = 'queryHistory';
/** Raise it when the stored shape changes: an older history is then dropped. */
const VERSION = 1;
const MAX_QUERIES = 100;
const MAX_QUERY = 20_000;
const MAX_LABEL = 300;

interface PastQuery {
  sql: string;
  /** The name of the dump's file. */
  dump: string;
  time: number;
}

function read(state: vscode.Memento): PastQuery[] {
  const stored = state.get<{ version: number; queries: PastQuery[] }>(KEY);
  return stored?.version === VERSION ? stored.queries : [];
}

/** One history serves every dump of a workspace, since last night's query suits tonight's dump. It holds no results. */
export async function rememberQuery(state: vscode.Memento, sql: string, dump: string): Promise<void> {
  if (sql.length > MAX_QUERY) return;
  const queries = [{ sql, dump, time: Date.now() }, ...read(state).filter((past) => past.sql !== sql)];
  await state.update(KEY, { version: VERSION, queries: queries.slice(0, MAX_QUERIES) });
}

export async function pickQuery(state: vscode.Memento): Promise<string | null> {
  const past = read(state).map(({ sql, dump, time }) => ({
    label: escapeLabel(sql.trim().replace(/\s+/g, ' ').slice(0, MAX_LABEL)),
    detail: escapeLabel(`${dump} · ${new Date(time).toLocaleString(vscode.env.language)}`),
    sql,
  }));
  const clear = { label: '$(clear-all) Clear History', sql: null };
  const picked = await ask.choice(past.length > 0 ? [...past, clear] : [], {
    title: 'Query History',
    placeHolder: past.length > 0 ? 'Choose a query to put in the editor' : 'No query has been run yet',
    matchOnDetail: true,
  });
  if (picked === clear) await state.update(KEY, undefined);
  return picked?.sql ?? null;
}
