import type { Raw } from '../../base/bytes.ts';
import type { LocalTime } from '../header.ts';

/** The comment that pg_dump puts before an entry. Names can imitate its punctuation, so it is only a hint. */
export interface CommentHeader {
  tag: Raw;
  type: string;
  /** Null where the object has none; undefined where the comment does not say. */
  schema: Raw | null | undefined;
  owner: Raw | null;
  /** Comment lines that stand for the entry's SQL. */
  remark?: Raw;
  toc?: TocComment;
}

/** What `--verbose` adds. */
export interface TocComment {
  id: number;
  catalogOid: string;
  oid: string;
  dependencies: number[];
}

// Before 8.0 there are no semicolons, and before 7.3 no schemas.
const NAME_LINE =
  /^-- (?:(?:Data|Statistics) for )?Name: (.*?);? Type: ([A-Z][A-Z ]*?)(?:;? Schema: ((?:(?!; Type: ).)*?))?;? Owner:(?: (.*?))?(?:; Tablespace:.*)?$/s;
const TOC_LINE = /^-- (?:Data for )?TOC entry (?:ID )?(\d+) \((?:class (\d+) )?OID (\d+)\)/i;
const MAX_NAME_LINE = 8192;

/** A name as comments spell it. */
export function cleaned(name: Raw): Raw {
  return name.replace(/[\r\n]/g, ' ');
}

export function parseNameLine(line: Raw, toc: TocComment | undefined): CommentHeader | undefined {
  const match = line.length <= MAX_NAME_LINE && NAME_LINE.exec(line);
  if (!match) return undefined;
  const [, tag, type, schema, owner] = match;
  return {
    tag: schema === undefined ? tag!.replaceAll('"', '') : tag!,
    type: type!,
    schema: schema === '-' ? null : schema,
    owner: owner === '-' ? null : (owner ?? ''),
    toc,
  };
}

/** pg_dump writes this line only with `--verbose`. */
export function parseStartLine(line: Raw): LocalTime | undefined {
  const match = /^-- Started on (\d{4})-(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)(?: ([\w+-]+))?/.exec(line);
  if (!match) return undefined;
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = match.slice(1).map(Number);
  return { year, month, day, hour, minute, second, summerTime: false, zone: match[7] };
}

/** `catalogOid` is empty in a dump from before 8.0. */
export function parseTocLine(line: Raw): TocComment | undefined {
  const match = TOC_LINE.exec(line);
  return match
    ? { id: Number(match[1]), catalogOid: match[2] ?? '', oid: match[3]!, dependencies: [] }
    : undefined;
}

export function parseDependencyLine(line: Raw): number[] | undefined {
  return line.startsWith('-- Dependencies: ') ? line.match(/\d+/g)?.map(Number) : undefined;
}
