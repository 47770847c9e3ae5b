import { fromRaw, KiB, MiB, toRaw } from '../../base/bytes.ts';
import { DumpError, isDamage, type Notice } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import type { DecoderFactory } from '../../codec/decoder.ts';
import { sniffCodec, sniffWrapper } from '../../codec/sniff.ts';
import type { Folder, Member } from '../../io/folder.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import { isTarHeader } from '../../io/tar-folder.ts';
import { DataStream, rangeReader } from '../data-stream.ts';
import { MAGIC } from '../header.ts';
import { looksLikePlainSql } from '../plain/plain-archive.ts';
import { baseBackupKind, foreignKind } from './foreign.ts';
import { sniffUtf16 } from './mangled.ts';
import { firstMemberAt } from './zip-folder.ts';

const TOC_FILE = /(^|\/)toc\.dat(\.(gz|lz4|zst))?$/;
const DATA_FILE = /(^|\/)((blob_)?\d+\.dat|blobs(_\d+)?\.toc)(\.(gz|lz4|zst))?$/;
/** The resource forks that macOS adds. */
const LITTER = /(^|\/)(__MACOSX\/|\._)/;
/** Once this many other files have been looked at, only those with such names are, unless no dump turns up. */
const MAX_UNLIKELY = { local: 200, remote: 10 };
const LIKELY_NAME = /dump|backup|sql|\.(bak|dmp|pgc|db|out|gz|tgz|lz4|zst|xz|bz2|age|gpg|zip|tar)$/i;
const PEEK = 16 * KiB;
/** Listing a compressed tar means decoding it, so the search for a second dump ends here. */
const SEARCH_REACH = { local: 256 * MiB, remote: 4 * MiB };

/** A dump inside a zip or tar. Without a member, it is the directory dump in the folder `path`. */
export interface Candidate {
  path: string;
  member?: Member;
}

interface Search {
  folder: Folder;
  access: ByteSource['access'];
  /** The members that this zip or tar is itself inside of, as a path. */
  within: string;
  createDecoder: DecoderFactory;
  /** The user's choice: a path, which can go on inside a nested zip or tar. */
  wanted: string | undefined;
  notices: Notice[];
}

/** Picks the one dump of a zip or tar by content, or says what there is to pick from. */
export async function chooseMember(search: Search, job: Job): Promise<Candidate> {
  const { folder, access, wanted } = search;
  const place = folder.isRemote ? 'remote' : 'local';
  const found = { sure: [] as Candidate[], likely: [] as Candidate[] };
  const names: string[] = [];
  const postponed: Candidate[] = [];
  let cause: DumpError | undefined;
  let unlikely = 0;
  const examine = async (candidate: Candidate): Promise<boolean> => {
    const { path, member } = candidate;
    const verdict = !member
      ? 'sure'
      : DATA_FILE.test(path)
        ? undefined
        : await judge(member, search.createDecoder);
    if (verdict instanceof DumpError) cause ??= verdict.within({ file: path });
    else if (verdict) found[verdict].push(candidate);
    return typeof verdict === 'string';
  };
  try {
    for await (const member of folder.members(job)) {
      const { name, offset = 0, size = 0 } = member;
      if (LITTER.test(name)) continue;
      names.push(name);
      const candidate = TOC_FILE.test(name)
        ? { path: name.replace(TOC_FILE, '') || '.' }
        : { path: name, member };
      if (wanted !== undefined && isWanted(candidate, name, wanted)) return candidate;
      const isUnlikely = candidate.member && !LIKELY_NAME.test(name) && !DATA_FILE.test(name);
      const waits = access === 'random' && isUnlikely && ++unlikely > MAX_UNLIKELY[place];
      if (waits) postponed.push(candidate);
      const isDump = !waits && (await examine(candidate));

      if (wanted !== undefined) continue;
      if (found.sure.length === 0 && baseBackupKind([name])) break;
      const tooFar =
        access === 'once'
          ? isDump
          : access === 'sequential' && found.sure.length === 1 && offset + size > SEARCH_REACH[place];
      if (tooFar) {
        const message = `The ${folder.kind} file was not searched to its end for other dumps. To open another, name it with --member.`;
        search.notices.push({ code: 'unsearched', message });
        break;
      }
    }
  } catch (error) {
    if (!isDamage(error)) throw error;
    cause = error;
  }

  if (found.sure.length === 0 && !baseBackupKind(names)) {
    for (const candidate of postponed) await examine(candidate);
  } else if (postponed.length > 0) {
    const message = `${plural(postponed.length, 'file')} of the ${folder.kind}, named unlike a dump, went unread. To open one, name it with --member.`;
    search.notices.push({ code: 'unsearched', message });
  }

  const folders = new Set(
    found.sure.flatMap(({ path, member }) => (member ? [] : [path === '.' ? '' : `${path}/`])),
  );
  const isOwnDump = ({ path }: Candidate): boolean =>
    !(path.endsWith('restore.sql') && folders.has(path.slice(0, -'restore.sql'.length)));
  const candidates = (found.sure.length > 0 ? found.sure : found.likely).filter(isOwnDump);
  const paths = candidates.map(({ path }) => search.within + path);
  if (wanted !== undefined) {
    throw new DumpError('not-found', `The ${folder.kind} file has no member "${wanted}".`, {
      candidates: paths,
    });
  }
  if (candidates.length === 1) return candidates[0]!;
  if (candidates.length > 1) {
    throw new DumpError('ambiguous', `The ${folder.kind} file holds ${candidates.length} dumps.`, {
      candidates: paths,
      hint: 'Pick one with --member.',
    });
  }
  throw baseBackupKind(names) ?? cause ?? holdsNoDump(folder, names);
}

export async function startsWithDirectoryDump(folder: Folder, job: Job): Promise<boolean> {
  for await (const { name } of folder.members(job)) {
    if (!LITTER.test(name)) return TOC_FILE.test(name) || DATA_FILE.test(name);
  }
  return false;
}

function isWanted({ path, member }: Candidate, name: string, wanted: string): boolean {
  return wanted === name || wanted.replace(/\/$/, '') === path || (!!member && wanted.startsWith(`${path}/`));
}

function holdsNoDump({ kind }: Folder, names: readonly string[]): DumpError {
  if (names.some((name) => DATA_FILE.test(name))) {
    return new DumpError(
      'not-a-dump',
      `The ${kind} file holds the data files of a dump, but not the toc.dat that names them.`,
    );
  }
  const some = names.length > 0 ? `: ${names.slice(0, 3).join(', ')}${names.length > 3 ? ', …' : ''}` : '';
  return new DumpError(
    'not-a-dump',
    `The ${kind} file holds no PostgreSQL dump, only ${plural(names.length, 'other file')}${some}.`,
  );
}

/** Whether a member is a dump, by its first bytes; or why it cannot be read, in case there is no other. */
async function judge(
  member: Member,
  createDecoder: DecoderFactory,
): Promise<'sure' | 'likely' | DumpError | undefined> {
  let head: Uint8Array;
  try {
    head = await peek(member, createDecoder);
  } catch (error) {
    if (isDamage(error) || (error instanceof DumpError && error.code === 'unsupported')) return error;
    throw error;
  }
  const text = sniffUtf16(head) ? toRaw(head).replaceAll('\0', '') : toRaw(head);
  if (text.includes(`${MAGIC}\x01`) || /^-- PostgreSQL database (cluster )?dump/m.test(text)) return 'sure';
  if (isTarHeader(head) || firstMemberAt(head) !== undefined || sniffCodec(head) !== 'none') return 'likely';
  if (sniffWrapper(head)) return 'likely';
  return foreignKind(head) ?? (looksLikePlainSql(fromRaw(text)) ? 'likely' : undefined);
}

async function peek(member: Member, createDecoder: DecoderFactory): Promise<Uint8Array> {
  const source = await member.open();
  try {
    const head = await readAt(source, 0, PEEK);
    const codec = sniffCodec(head);
    if (codec === 'none') return head;
    for await (const { bytes } of new DataStream(codec, rangeReader(source), createDecoder, {}).read({
      stepSize: 256 * KiB,
    })) {
      return bytes.subarray(0, PEEK);
    }
    return head;
  } finally {
    await source.close();
  }
}
