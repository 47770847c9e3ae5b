import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { mentionsOf, schemaOfExtension } from '../archive/mentions.ts';
import type { Raw } from '../base/bytes.ts';
import { encodeRaw } from '../base/encoding.ts';
import type { Job } from '../base/job.ts';
import { quoteName } from '../base/quoting.ts';
import { wordsIn } from '../sql/names.ts';
import { replacePaths, type PathUse } from '../sql/rewrite.ts';
import { tokenize } from '../sql/tokens.ts';
import { changeSql, listed, shown, withFields, withSqlAround, type Edit, type EditedEntry } from './edits.ts';
import { isRoutine } from './entry-types.ts';

/** Renames in all SQL of an entry, and in the starts of its INSERTs. `rename` takes and gives decoded names. */
export function withPaths(entry: EditedEntry, rename: (use: PathUse) => string[] | undefined): EditedEntry {
  const { encoding, standardStrings } = entry;
  const renameStored = (use: PathUse): string[] | undefined =>
    rename({ ...use, path: use.path.map((part) => shown(entry, part)) })?.map((part) =>
      encoding.asciiSafe ? encodeRaw(part, encoding) : part,
    );
  const inSql = (sql: Raw): Raw =>
    changeSql(entry, sql, (text) => replacePaths(text, standardStrings, renameStored));
  const [sql, dropSql, copySql] = (['sql', 'dropSql', 'copySql'] as const).map((field) => {
    const stored = entry.raw(field);
    return stored && inSql(stored);
  });
  let last = { head: '', renamed: '' };
  const editInsert = (head: Raw): Raw => {
    if (head !== last.head) last = { head, renamed: inSql(entry.editInsert?.(head) ?? head) };
    return last.renamed;
  };
  return withFields(entry, {
    sql,
    dropSql,
    copySql,
    ownerSql: entry.ownerSql && inSql(entry.ownerSql),
    ...(entry.type === 'TABLE DATA' && !copySql && { editInsert }),
  });
}

/** Only in these can `a.b` be a column of a table, row or function that is called `a`. */
const WITH_QUERIES = /VIEW$|^(?:RULE|POLICY|TRIGGER|FUNCTION|PROCEDURE|STATEMENT|PROPERTY GRAPH)$/;
const BEFORE_RELATION = /^(?:from|join|only|on|into|update|view|table|to|using|setof|returns)$/;

/** Moves schemas, by their old names. */
export function renamingSchemas(archive: Archive, renames: ReadonlyMap<string, string>, job: Job): Edit {
  const mentions = mentionsOf(archive);
  const unmatched = new Set(renames.keys());
  const [bodies, unqualified] = [new Set<string>(), new Set<string>()];
  // A server that has an extension has it in `public`, and cannot have it twice.
  const staysInPublic = new Set<string>();

  function renamed(
    entry: Entry,
    { path, before, isObject }: PathUse,
    aliases: Set<string>,
  ): string[] | undefined {
    const [schema, name, column] = path as [string, string?, string?];
    const target = renames.get(schema);
    if (target === undefined) return undefined;
    if (name === undefined) return before[0] === 'schema' ? [target] : undefined;
    const made = mentions.inSchemaByName(entry, { schema, name });
    if (
      made.length === 0 &&
      schema === 'public' &&
      mentions.extensionsMaking(entry, { schema, name }).length > 0
    )
      return undefined;
    if (aliases.has(schema) && !isObject && column === undefined) {
      const isType = made.some(({ type }) => type === 'TYPE' || type === 'DOMAIN' || type === 'COLLATION');
      const isPlaced = BEFORE_RELATION.test(before[0]!) && before[1] !== 'distinct';
      if (!isType && !(isPlaced && made.length > 0)) return undefined;
    }
    return [target, ...path.slice(1)];
  }

  /** The names that the entry gives to rows. Its strings are searched for the old names meanwhile. */
  function aliasesIn(entry: Entry): Set<string> {
    const { type, standardStrings } = entry;
    const aliases = new Set(type === 'TRIGGER' || type === 'RULE' ? ['old', 'new'] : []);
    if (!WITH_QUERIES.test(type)) return aliases;
    const tokens = [...tokenize(entry.text('sql'), standardStrings)];
    for (const [at, { kind, value }] of tokens.entries()) {
      const [previous, next] = [tokens[at - 1]?.value, tokens[at + 1]?.value];
      if (kind !== 'string' && next !== '.') aliases.add(value);
      const isCode = type === 'TRIGGER' ? next !== '::' : previous === 'as' || previous === 'do';
      if (kind !== 'string' || !isCode || !(isRoutine(type) || type === 'TRIGGER' || type === 'STATEMENT'))
        continue;
      const words = wordsIn(value, standardStrings);
      if ([...renames.keys()].some((old) => words.has(old))) bodies.add(entry.qualifiedName);
      else if ([...words].some((word) => mentions.named(word).some(({ schema }) => renames.has(schema))))
        unqualified.add(entry.qualifiedName);
    }
    return aliases;
  }

  return {
    apply(entry) {
      const { type, encoding, searchPath = [] } = entry;
      const old = type === 'SCHEMA' ? entry.name : entry.schema;
      const target = renames.get(old);
      unmatched.delete(old);
      if (type === 'EXTENSION' && renames.has('public') && schemaOfExtension(entry) === 'public') {
        staysInPublic.add(entry.name);
        return withFields(entry, { dropSql: null });
      }
      if (type.startsWith('BLOB')) return entry;
      const aliases = aliasesIn(entry);
      let edited = withPaths(entry, (use) => renamed(entry, use, aliases));
      const isMember =
        old === 'public' && entry.section === 'data' && mentions.extensionsMaking(entry, entry).length > 0;
      if (target !== undefined && !isMember) {
        const name = encodeRaw(target, encoding);
        // It may exist, as `public` does, or take in several schemas.
        const sql = `-- It has been renamed.\nCREATE SCHEMA IF NOT EXISTS ${quoteName(name)};\n`;
        const kept = target === 'public' && { dropSql: '-- The public schema stays.\n' };
        edited = withFields(edited, type === 'SCHEMA' ? { tag: name, sql, ...kept } : { schema: name });
      }
      const path = searchPath.map((schema) => shown(entry, schema));
      if (type === 'SCHEMA' || !path.some((schema) => renames.has(schema))) return edited;
      const moved = [
        ...path.map((schema) => renames.get(schema) ?? schema),
        ...(staysInPublic.size > 0 ? ['public'] : []),
      ];
      return withSqlAround(edited, `SET search_path = ${moved.map(quoteName).join(', ')};\n`);
    },
    finish() {
      const say = (code: string, message: string): void => job.onNotice?.({ code, message });
      for (const schema of unmatched)
        say('no-match', `Nothing in a schema named "${schema}" was found to rename.`);
      if (staysInPublic.size > 0)
        say('renamed', `These extensions stay in public: ${listed(staysInPublic)}.`);
      if (bodies.size > 0)
        say(
          'function-bodies',
          `Function bodies and trigger arguments are not changed, and these name an old schema: ${listed(bodies)}.`,
        );
      if (unqualified.size > 0)
        say(
          'function-bodies',
          `These function bodies seem to name moved objects without a schema, and will look for them on the search_path: ${listed(unqualified)}.`,
        );
    },
  };
}
