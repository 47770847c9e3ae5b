import type { Entry } from '../archive/entry.ts';

/** They describe the session, not an object, so the opening `SET` block stands for them. */
export function isSetting(type: string): boolean {
  return type === 'ENCODING' || type === 'STDSTRINGS' || type === 'SEARCHPATH';
}

export function isDatabase(type: string): boolean {
  return type === 'DATABASE' || type === 'DATABASE PROPERTIES';
}

export function isPrivilege(type: string): boolean {
  return type === 'ACL' || type === 'DEFAULT ACL' || type === 'ACL LANGUAGE';
}

/** Entries about another object. Their tag is a phrase, such as `TABLE people`. */
export function isAnnotation(type: string): boolean {
  return type === 'ACL' || type === 'COMMENT' || type === 'SECURITY LABEL';
}

/** Planner statistics quote the values of rows. The extended kind is new in version 19. */
export function isStatistics(type: string): boolean {
  return type === 'STATISTICS DATA' || type === 'EXTENDED STATISTICS DATA';
}

export function isRelation(type: string): boolean {
  return type === 'TABLE' || type === 'VIEW' || type === 'MATERIALIZED VIEW' || type === 'FOREIGN TABLE';
}

export function isRoutine(type: string): boolean {
  return type === 'FUNCTION' || type === 'PROCEDURE' || type === 'AGGREGATE';
}

export function isLargeObjectEntry(entry: Entry, type = entry.type): boolean {
  return type.startsWith('BLOB') || (isAnnotation(type) && entry.tagStartsWith('LARGE OBJECT'));
}

/** Whether the rows of a partition are copied into its root, which then routes them. */
export function loadsViaRoot(entry: Entry): boolean {
  return entry.raw('sql')?.startsWith('-- load via partition root ') ?? false;
}
