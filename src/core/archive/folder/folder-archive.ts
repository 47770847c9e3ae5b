import { KiB, MiB, toRaw } from '../../base/bytes.ts';
import { DumpError, located, onDamage } from '../../base/errors.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import { collect, drain } from '../../base/streams.ts';
import type { Folder, Member } from '../../io/folder.ts';
import { StreamSource } from '../../io/stream-source.ts';
import { TarFolder } from '../../io/tar-folder.ts';
import type { Archive, ArchiveContext, Extent, LargeObject } from '../archive.ts';
import type { DataStream } from '../data-stream.ts';
import { withAllDeclared } from '../declared-objects.ts';
import type { Entry } from '../entry.ts';
import { TocArchive } from '../toc-archive.ts';
import { readToc, type Toc } from '../toc.ts';
import { diagnosisOf, findStored, memberStream } from './stored-files.ts';

export const TOC_FILE = 'toc.dat';
const OTHER_SUFFIXES = ['.gpg', '.age', '.enc', '.xz', '.bz2'];
/** Before 1.16 one list names every large object: this allows some 15 million. */
const MAX_LIST = 448 * MiB;

type ObjectFile = Omit<LargeObject, 'data'> & { member: Member };

/** Opens a directory or tar archive: the two hold the same files. */
export async function openFolderArchive(
  folder: Folder,
  format: 'directory' | 'tar',
  context: ArchiveContext,
  job: Job,
): Promise<FolderArchive> {
  const member = await findStored(folder, TOC_FILE, job);
  if (!member) {
    const packed = await folder.find(
      OTHER_SUFFIXES.map((suffix) => TOC_FILE + suffix),
      job,
    );
    throw (
      (packed && (await diagnosisOf(packed))) ??
      new DumpError('not-a-dump', `This folder has no ${TOC_FILE}, which names the tables and their files.`, {
        hint: `If it is a directory dump, copy ${TOC_FILE} from where it was made.`,
      })
    );
  }
  const stream = await memberStream(member, context, {}, 'by content');
  const stored = await member.open();
  const source = stream.codec === 'none' ? stored : new StreamSource(stream.bytes({ stepSize: 256 * KiB }));
  try {
    const toc = await readToc(source, format, context.encoding, job);
    // A checksum comes last, and is only checked by reading up to it.
    if (stream.codec !== 'none')
      await source.read(new Uint8Array(1), toc.end + 1).catch(onDamage((error) => toc.problems.push(error)));
    return new FolderArchive(
      toc,
      context,
      folder,
      folder.kind === 'tar' && stored.access !== 'random',
      stored.access === 'once',
    );
  } catch (error) {
    const isOther = error instanceof DumpError && stored.access !== 'once' && stream.codec === 'none';
    throw (isOther ? await diagnosisOf(member) : undefined) ?? located(error, { file: member.name });
  } finally {
    await Promise.all([source.close(), stored.close()]);
  }
}

/** Fails only when it is read, so that the large objects after it can be. */
function absentFile(error: DumpError): Member {
  return { name: '', size: 0, open: () => Promise.reject(error) };
}

export class FolderArchive extends TocArchive implements Archive {
  private readonly extents = new Map<number, Extent>();
  /** How many files of a tar come before each group of large objects: there can be a thousand groups. */
  private readonly groupStarts = [0];

  constructor(
    toc: Toc,
    context: ArchiveContext,
    readonly folder: Folder,
    /** Whether looking ahead in the tar is costly or impossible. */
    private readonly forwardOnly: boolean,
    readonly isReadOnce: boolean,
  ) {
    super(toc, context);
  }

  get hasDataFiles(): boolean {
    return this.header.format === 'directory';
  }

  get size(): number | undefined {
    return this.folder.size;
  }

  async data(entry: Entry, job: Job = {}): Promise<DataStream> {
    const member = await this.fileOf(entry, entry.text('file'), job);
    this.extents.set(entry.id, { offset: member.offset, length: member.size ?? 0, file: member.name });
    return memberStream(member, this.context, { entry: entry.reference }, 'by suffix');
  }

  largeObjects(entry: Entry, job: Job = {}, from = 0): AsyncGenerator<LargeObject> {
    const objects = this.storedObjects(entry, job, from);
    return from === 0 ? withAllDeclared(this, entry, objects) : objects;
  }

  private async *storedObjects(entry: Entry, job: Job, from: number): AsyncGenerator<LargeObject> {
    let offset: number | undefined;
    let length = 0;
    const files =
      this.forwardOnly && this.header.format === 'tar' && this.folder instanceof TarFolder
        ? this.objectsInTarOrder(this.folder, entry, job)
        : this.listedObjects(entry, from, job);
    for await (const { member, ...object } of files) {
      await yieldToForeground(job);
      offset ??= member.offset;
      length += member.size ?? 0;
      yield {
        ...object,
        data: await memberStream(member, this.context, { entry: entry.reference }, 'by suffix'),
      };
    }
    if (from === 0) this.extents.set(entry.id, { offset, length });
  }

  knownExtent(entry: Entry): Extent | undefined {
    return this.extents.get(entry.id);
  }

  async extent(entry: Entry, job: Job = {}): Promise<Extent> {
    if (!this.extents.has(entry.id)) {
      if (entry.type !== 'BLOBS') await this.data(entry, job);
      else await drain(this.storedObjects(entry, job, 0));
    }
    return this.extents.get(entry.id)!;
  }

  async quickCheck(job: Job = {}): Promise<DumpError[]> {
    const problems: DumpError[] = [];
    if (this.forwardOnly) return problems;
    for (const entry of this.entries) {
      await yieldToForeground(job);
      if (entry.hasData) await this.checkFile(entry, job).catch(onDamage((error) => problems.push(error)));
    }
    return problems;
  }

  close(): Promise<void> {
    return this.folder.close();
  }

  private async checkFile(entry: Entry, job: Job): Promise<void> {
    if (entry.type === 'BLOBS') return void (await this.listOf(entry, job));
    const { name: file, size = 0, offset } = await this.fileOf(entry, entry.text('file'), job);
    const details = { entry: entry.reference, file };
    this.extents.set(entry.id, { offset, length: size, file });
    if (size === 0) throw new DumpError('missing-data', 'The data file is empty.', details);
    if (offset !== undefined && offset + size > (this.size ?? Infinity)) {
      throw new DumpError('truncated', 'The tar file ends inside the data.', {
        ...details,
        offset: this.size,
      });
    }
  }

  private async fileOf(entry: Entry, file: string, job: Job): Promise<Member> {
    const details = { entry: entry.reference, file };
    if (/[/\\]/.test(file)) {
      throw new DumpError(
        'missing-data',
        'The data file is named by a path, which is never followed.',
        details,
      );
    }
    const member = await findStored(this.folder, file, job);
    if (!member) throw new DumpError('missing-data', 'The data file is missing.', details);
    return member;
  }

  /** In a tar the TOC names a file that does not exist, so the list is found by the entry's id. */
  private listOf(entry: Entry, job: Job): Promise<Member> {
    const named = entry.text('file');
    const usual = this.header.layout!.version >= 16 ? `blobs_${entry.id}.toc` : 'blobs.toc';
    return this.fileOf(entry, named.endsWith('.toc') ? named : usual, job);
  }

  private async *listedObjects(entry: Entry, from: number, job: Job): AsyncGenerator<ObjectFile> {
    const member = await this.listOf(entry, job);
    const list = await memberStream(member, this.context, { entry: entry.reference }, 'by suffix');
    const text = toRaw(await collect(list.bytes(), MAX_LIST, 'The list of large objects'));
    const line = /(\d{1,10}) ([^\r\n]+)\r?\n/y;
    line.lastIndex = from;
    do {
      const offset = line.lastIndex;
      const [, oid, file] = line.exec(text) ?? [];
      if (!oid || !file) {
        throw new DumpError('corrupt', 'The list of large objects is damaged.', { ...list.place, offset });
      }
      yield {
        oid: Number(oid),
        position: offset,
        member: await this.fileOf(entry, file, job).catch(onDamage(absentFile)),
      };
    } while (line.lastIndex < text.length);
  }

  /** Each list comes after its objects, so the objects of the nth entry are those before the nth list. */
  private async *objectsInTarOrder(tar: TarFolder, entry: Entry, job: Job): AsyncGenerator<ObjectFile> {
    const { groupStarts } = this;
    const wanted = this.entries.filter(({ type }) => type === 'BLOBS').findIndex(({ id }) => id === entry.id);
    let group = Math.min(wanted, groupStarts.length - 1);
    let passed = groupStarts[group]!;
    for await (const member of tar.members(job, passed)) {
      passed++;
      const oid = /^blob_(\d+)\.dat$/.exec(member.name)?.[1];
      if (oid && group === wanted) yield { oid: Number(oid), member };
      if (!/^blobs.*\.toc$/.test(member.name)) continue;
      groupStarts[++group] = passed;
      if (group > wanted) return;
    }
    throw new DumpError('missing-data', 'The list of large objects is missing.', { entry: entry.reference });
  }
}
